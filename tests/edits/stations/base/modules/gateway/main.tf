resource "random_id" "serial" {
  byte_length = 3

  keepers = {
    radio = var.radio.kind
  }
}

resource "terraform_data" "config" {
  input = <<-INI
    [station]
    host = ${var.hostname}
    serial = ${random_id.serial.hex}
    altitude = ${var.altitude}

    [radio]
    retries = ${var.radio.retries}
  INI
}
