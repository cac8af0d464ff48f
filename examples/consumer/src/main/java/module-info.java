/** A host that names one module of Fence's. */
module org.example.consumer {
  requires dev.fence4j.all;
  requires jdk.httpserver;
}
