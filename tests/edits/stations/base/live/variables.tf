variable "topic_prefix" {
  type    = string
  default = "wx"
}

variable "uplink_mbps" {
  type    = map(number)
  default = {}
}

variable "ingest_token" {
  type      = string
  sensitive = true
}

variable "firmware" {
  type = object({
    version = string
    channel = optional(string, "stable")
  })
}

variable "workers" {
  type = object({
    size       = optional(number, 3)
    first_port = optional(number, 9000)
  })
  default = {}
}
