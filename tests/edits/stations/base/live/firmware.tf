resource "terraform_data" "firmware" {
  input = "${var.firmware.channel}/${var.firmware.version}"
}

resource "random_pet" "rollout" {
  lifecycle {
    replace_triggered_by = [terraform_data.firmware]
  }
}

resource "null_resource" "announcement" {
  triggers = {
    rollout = random_pet.rollout.id
  }
}
