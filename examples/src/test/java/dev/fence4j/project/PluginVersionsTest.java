package dev.fence4j.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Maven looks up the newest release of a plugin that has no version, even one that is only
 * configured, so an offline build fails. The enforcer does not run with the profiles off, and so
 * cannot see that a version was a profile's.
 */
class PluginVersionsTest {
  @Test
  void everyPluginHasAVersionWhicheverProfilesAreOn() throws Exception {
    List<String> unversioned = new ArrayList<>();
    for (String module : Checkout.inPom(Checkout.ROOT, "//modules/module")) {
      unversioned.addAll(
          Checkout.inPom(Checkout.ROOT.resolve(module), "//plugin[not(version)]/artifactId"));
    }
    assertThat(unversioned)
        .isNotEmpty()
        .isSubsetOf(
            Checkout.inPom(
                Checkout.ROOT, "/project/build/pluginManagement//plugin[version]/artifactId"));
  }
}
