package org.example.boot;

import io.netty.util.Version;
import org.example.consumer.Host;
import org.jspecify.annotations.NullMarked;
import org.springframework.boot.Banner;
import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.SpringApplication;

/** Runs the consumer from nested jars, beside the application's own Netty. */
@NullMarked
public final class Application implements CommandLineRunner {
  /** Takes the consumer's argument. */
  public static void main(String[] args) {
    SpringApplication application = new SpringApplication(Application.class);
    application.setBannerMode(Banner.Mode.OFF);
    application.run(args).close();
  }

  @Override
  public void run(String... args) throws Exception {
    System.out.println("own Netty " + Version.class.getPackage().getImplementationVersion());
    Host.main(args);
  }
}
