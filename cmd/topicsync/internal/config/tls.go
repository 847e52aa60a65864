package config

// TLS is whom to trust, and the certificate to show.
type TLS struct {
	CAFile     string `yaml:"caFile" is:"file" doc:"PEM certificates to trust beside the system's."`
	CertFile   string `yaml:"certFile" is:"file" doc:"PEM client certificate, for mutual TLS."`
	KeyFile    string `yaml:"keyFile" is:"file" doc:"Its unencrypted key."`
	ServerName string `yaml:"serverName" doc:"Name to expect in the servers' certificates. Default: each one's host."`
}

func (r *reader) resolveTLS(key string) {
	if r.written(key+".certFile") != r.written(key+".keyFile") {
		r.refuse(key, " needs both certFile and keyFile, or neither")
	}
}
