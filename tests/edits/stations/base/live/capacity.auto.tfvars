uplink_mbps = {
  north = 50
  south = 20
}
