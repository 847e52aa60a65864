package manifest_test

import (
	"maps"
	"strings"
	"testing"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

const (
	subject   = "kind: Schema\nname: orders-value\nfile: ../schemas/order.avsc\n"
	orderText = "{\n    \"type\": \"record\",\n    \"name\": \"Order\",\n    \"fields\": []\n}\n"
	connector = "kind: Connector\nname: sink\nclass: FileStreamSink\nconfig:\n  "
)

var subjectKey = resource.Key{Kind: "Schema", Name: "orders-value"}

func TestSchemaMeansTheSameHoweverItsFileIsLaidOut(t *testing.T) {
	digestOf := func(file, text string) string {
		def := files{"t/a.yaml": strings.Replace(subject, "order.avsc", file, 1), "schemas/" + file: text}.load(t, prod).For("prod").Definitions[subjectKey]
		if def == nil {
			t.Fatalf("%q is not read", text)
		}
		return def.Fields["schema"] + " " + def.Fields["type"]
	}
	avro, proto := digestOf("a.avsc", orderText), digestOf("a.proto", "syntax = \"proto3\";\nmessage A { string b = 1; }\n")
	for _, same := range []string{`{"fields":[],"name":"Order","type":"record"}`, "\ufeff" + crlf(orderText), utf16LE(orderText)} {
		if got := digestOf("a.avsc", same); got != avro {
			t.Errorf("%q is %s, and not %s", same, got, avro)
		}
	}
	if digestOf("a.proto", "// why\rsyntax=\"proto3\";\n\nmessage A {\n\tstring b = 1; /* b */\n}") != proto || digestOf("a.avsc", strings.Replace(orderText, "Order", "Or der", 1)) == avro {
		t.Error("a layout counts, or a name does not")
	}
}

func TestMistakesInAService(t *testing.T) {
	for text, want := range map[string]string{
		subject + "compatibility: BACKWARD\nreferences: [{name: acme.Money, subject: money}]\n":   "",
		strings.Replace(subject, "order", "absent", 2):                                            "schemas/absent.avsc is no file in the repository",
		strings.Replace(subject, "../", "../../", 1):                                              "is no file in the repository",
		strings.Replace(subject, "order.avsc", "link.avsc", 1):                                    "never followed",
		strings.Replace(subject, "order.avsc", "broken.avsc", 1):                                  "schemas/broken.avsc:3: this is the avro schema",
		"kind: Schema\nname: a\nfile: ../.env\n":                                                  "needs a file that ends in",
		subject + "references: [money]\n":                                                         "a.yaml:4: this reference lacks",
		connector + "db.password: ${file:/etc/db:password}\n  table: ${topic}\n  tasks.max: 2\n":  "",
		connector + "sasl.jaas.config: 'X required username=\"a\" password=\"${env:P}\";'\n":      "",
		connector + "key.converter: x\n  password.file.enabled: true\n  token.url: https://a/b\n": "",
		connector + "db.password: hunter2\n":                                                      "a.yaml:5: db.password seems to hold a secret",
		connector + "url: jdbc:mysql://db/a?user=a&password=hunter2\n":                            "seems to hold a secret",
		connector + "uri: mongodb://a:hunter2@db\n":                                               "seems to hold a secret",
		connector + "sasl.jaas.config: 'X required password=\"hunter2\";'\n":                      "seems to hold a secret",
		connector + "aws.secret.access.key: hunter2\n":                                            "seems to hold a secret",
		connector + "{password=hunter2}\n":                                                        "Write each as name: value",
		"kind: Connector\nname: sink\nstate: paused\n":                                            "has no class",
		"kind: Credential\nname: User:billing\n":                                                  "",
		"kind: Credential\nname: User:billing\npassword: hunter2\n":                               "password is not a field",
		"kind: Credential\nname: User:../etc/shadow\n":                                            "cannot be a credential's name",
	} {
		repo := files{"t/a.yaml": text, "schemas/order.avsc": orderText, "schemas/link.avsc": link, "schemas/broken.avsc": "{\n\"a\": 1\n\"b\": 2}"}
		catalog := repo.load(t, []manifest.Cluster{{Name: "prod", Broker: resource.Kafka, Path: "t"}})
		if got := listed(catalog.Problems()); !strings.Contains(got, want) || want == "" && (got != "" || len(catalog.For("prod").Definitions) != 1) || strings.Contains(got, "hunter2") {
			t.Errorf("%s\ngave %q, want %q", text, got, want)
		}
	}
}

func TestOtherToolsServicesStaySkipped(t *testing.T) {
	repo := files{
		"a.json": `{"name": "sink", "config": {"connector.class": "A", "db.password": "x"}}`, "b.avsc": orderText, "c.json": orderText,
		"d.yaml": "apiVersion: schemaregistry.jikkou.io/v1beta2\nkind: Schema\nname: a\n---\nkind: Schema\nname: a\ntables: []\n---\nkind: Connector\nname: a\nurl: b\n---\nname: a\nversion: 1\ntype: b\n",
	}
	if catalog := repo.load(t, prod); len(catalog.Problems())+len(catalog.For("prod").Definitions) > 0 {
		t.Errorf("got %v and %v", catalog.Problems(), catalog.For("prod").Definitions)
	}
}

func TestARegisteredVersionIsWrittenReadably(t *testing.T) {
	const registered = `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"}]}`
	digest, _ := resource.SchemaDigest(resource.Avro, registered)
	references := resource.ReferencesText([]resource.Reference{{Name: "acme.Money", Subject: "money"}})
	values, texts := resource.Values{"schema": resource.Of(digest), "references": resource.Of(references)}, resource.Texts{digest: registered}
	repo := files{"t/a.yaml": subject, "schemas/order.avsc": crlf(orderText)}

	edited, err := repo.load(t, prod).EditTexts("prod", subjectKey, values, texts)
	if got := string(edited["schemas/order.avsc"]); err != nil || !strings.HasPrefix(got, crlf(strings.TrimSuffix(orderText, "]\n}\n"))) || !strings.Contains(string(edited["t/a.yaml"]), "acme.Money") {
		t.Errorf("got %q, %v", edited, err)
	}
	if edited, err = repo.load(t, both).EditTexts("prod", subjectKey, values, texts); err != nil || edited["schemas/order.avsc"] != nil || edited["t/orders-value.prod.avsc"] == nil {
		t.Errorf("with a file that staging shares, got %q, %v", edited, err)
	}

	found := resource.Definition{Key: subjectKey, Fields: resource.Fields{"schema": digest, "type": "avro", "references": references}, Texts: texts}
	added, err := files{}.load(t, prod).Add("prod", []resource.Definition{found})
	if def := (files{}).with(added).load(t, prod).For("prod").Definitions[subjectKey]; err != nil || def == nil || !maps.Equal(def.Fields, found.Fields) {
		t.Errorf("got %q, %v", added, err)
	}
}
