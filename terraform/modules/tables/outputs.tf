output "ids" {
  description = "The id of each table, by its name without the prefix."
  value       = { for name, table in google_bigtable_table.this : name => table.name }
}
