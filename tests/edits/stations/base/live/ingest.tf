resource "terraform_data" "worker" {
  count = var.workers.size

  input = {
    name  = format("ingest-%02d", count.index + 1)
    port  = var.workers.first_port + count.index
    spool = element(["/spool/a", "/spool/b"], count.index)
  }
}

resource "terraform_data" "credentials" {
  input = "Bearer ${var.ingest_token}"
}

resource "random_id" "session" {
  byte_length = 4

  keepers = {
    token = sha256(var.ingest_token)
  }
}
