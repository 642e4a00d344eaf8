data "local_file" "schema" {
  filename = "app/schema.sql"
}

resource "null_resource" "database" {
  triggers = { schema = data.local_file.schema.content_md5 }
}
