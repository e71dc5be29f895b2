variable "hostname" {
  type = string
}

variable "altitude" {
  type = number
}

variable "radio" {
  type = object({
    kind    = optional(string, "wifi")
    retries = optional(number, 3)
  })
}
