resource "google_compute_subnetwork" "n0" {
  ip_cidr_range = ["10.2.0.0/16"][terraform_data.late.output]
  name          = "sample1"
  network       = "sample1"
}
