/** Netty under Fence's own package names. It is no part of Fence's API. */
@SuppressWarnings("module") // The modules that it names are built later.
module dev.fence4j.shaded.netty {
  requires java.logging;
  requires jdk.unsupported;

  exports dev.fence4j.shaded.netty.buffer to
      dev.fence4j.proxy;
  exports dev.fence4j.shaded.netty.channel to
      dev.fence4j.proxy;
  exports dev.fence4j.shaded.netty.channel.embedded to
      dev.fence4j.proxy;
  exports dev.fence4j.shaded.netty.handler.codec to
      dev.fence4j.proxy;
  exports dev.fence4j.shaded.netty.handler.codec.http to
      dev.fence4j.proxy;
  exports dev.fence4j.shaded.netty.handler.codec.socksx to
      dev.fence4j.proxy;
  exports dev.fence4j.shaded.netty.handler.codec.socksx.v5 to
      dev.fence4j.proxy;
  exports dev.fence4j.shaded.netty.util to
      dev.fence4j.proxy;
}
