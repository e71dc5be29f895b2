resource "terraform_data" "dashboard" {
  for_each = fileset("${path.module}/dashboards", "*.yaml")

  input = yamldecode(file("${path.module}/dashboards/${each.value}"))
}

resource "terraform_data" "landing_page" {
  input = <<-HTML
    <h1>Weather stations</h1>
    <p>Readings arrive every minute.</p>
    <ul>
    %{for name in sort(keys(terraform_data.dashboard))~}
      <li>${trimsuffix(name, ".yaml")}</li>
    %{endfor~}
    </ul>
  HTML
}
