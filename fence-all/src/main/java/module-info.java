/** One dependency for first use: the API, the proxy and the default backends. */
module dev.fence4j.all {
  requires transitive dev.fence4j;
  requires transitive dev.fence4j.linux;
  requires transitive dev.fence4j.proxy;
  requires transitive dev.fence4j.seatbelt;
  requires dev.fence4j.tls;
}
