# Edit topicsync.yaml, then run from this folder:
#   nomad var put nomad/jobs/topicsync git_token=@TOKEN_FILE
#   nomad job run -var image=YOUR_REGISTRY/topicsync:VERSION topicsync.nomad.hcl

variable "image" {
  type        = string
  description = "The image that you built from the Dockerfile."
}

job "topicsync" {
  type = "service"

  group "topicsync" {
    count = 1

    network {
      port "http" {
        to = 8642
      }
    }

    # The cache is disposable, but with it a replacement need not wait for the lease.
    ephemeral_disk {
      size   = 1024
      sticky = true
    }

    service {
      name     = "topicsync"
      provider = "nomad"
      port     = "http"

      check {
        type     = "http"
        path     = "/healthz"
        interval = "30s"
        timeout  = "5s"

        check_restart {
          limit = 4
          grace = "1m"
        }
      }
    }

    task "topicsync" {
      driver = "docker"

      # The most that a client allows by default.
      kill_timeout = "30s"

      config {
        image           = var.image
        args            = ["run", "--config", "/local/topicsync.yaml", "--log-format", "json"]
        ports           = ["http"]
        readonly_rootfs = true
        cap_drop        = ["all"]
        security_opt    = ["no-new-privileges"]
      }

      template {
        data          = file("topicsync.yaml")
        destination   = "local/topicsync.yaml"
        change_mode   = "signal"
        change_signal = "SIGHUP"
      }

      # topicsync reads the file at each use, so a new token needs no restart.
      template {
        data        = "{{ with nomadVar \"nomad/jobs/topicsync\" }}{{ .git_token }}{{ end }}"
        destination = "secrets/git-token"
        change_mode = "noop"
      }

      resources {
        cpu    = 200
        memory = 512
      }
    }
  }
}
