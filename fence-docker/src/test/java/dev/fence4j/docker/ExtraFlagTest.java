package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExtraFlagTest extends Rig {
  private static final List<String> ALLOWED =
      List.of(
          ("--memory=64m --memory-swap=64m --memory-reservation=32m --cpus=0.5 --cpu-shares=512"
                  + " --cpu-period=100000 --cpu-quota=50000 --cpuset-cpus=0 --cpuset-mems=0"
                  + " --blkio-weight=100 --shm-size=1g --stop-timeout=3 --stop-signal=SIGINT"
                  + " --platform=linux/amd64 --read-only --cap-drop=ALL --no-healthcheck"
                  + " --label=team=blue --pids-limit=512 --ulimit=nofile=64:128 --ulimit=core=0")
              .split(" ", -1));

  static Stream<String> refusedNames() {
    return Stream.of(
        ("--privileged --cap-add --security-opt --use-api-socket --device --device-cgroup-rule"
                + " --gpus --volume --volume-driver --volumes-from -v --mount --tmpfs --network"
                + " --network-alias --net --net-alias --link --link-local-ip --publish"
                + " --publish-all -p -P --dns --dns-opt --dns-option --dns-search --add-host --pid"
                + " --ipc --uts --userns --cgroup-parent --cgroupns --user -u --group-add --runtime"
                + " --sysctl --oom-kill-disable --oom-score-adj --cpu-rt-period --cpu-rt-runtime"
                + " --env -e --env-file --label-file --cidfile --log-driver --log-opt --pull"
                + " --detach -d --restart --rm --name --init --entrypoint --sig-proxy --attach -a"
                + " --health-cmd --health-interval --workdir -w -i -t --tty --interactive --quiet"
                + " --priv --mem -m -l --hostname")
            .split(" ", -1));
  }

  private static void assertRefused(String entry) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Docker.checkFlag(entry))
        .withMessageContaining(entry.replace("\n", "\\u000a"));
    assertThatIllegalArgumentException().isThrownBy(() -> Docker.builder().flag(entry));
  }

  @Test
  void everyOtherFlagIsRefusedInEachForm() {
    refusedNames()
        .flatMap(name -> Stream.of(name, name + "=1", name + " 1", name + "=false"))
        .forEach(ExtraFlagTest::assertRefused);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-iv/host:/x",
        "-iu0",
        "-it",
        "--pids-limit=-1",
        "--pids-limit=0",
        "--pids-limit=513",
        "--rm=false",
        "--security-opt=no-new-privileges:false",
        "--cap-add=ALL",
        "--label",
        "--label=",
        "--label=dev.fence4j.owner=mine",
        "--label=a=b\n--privileged",
        "--memory",
        "--memory 1g",
        "--memory=1g --privileged",
        "--memory=0",
        "--memory-swap=-1",
        "--cpus=0",
        "--read-only=false",
        "--no-healthcheck=false",
        "--ulimit=memlock=1",
        "--ulimit=nofile=-1",
        "--MEMORY=1g",
        " --memory=1g",
        "--",
        "",
        "another-image"
      })
  void aSpellingThatWouldDefeatADenyListIsRefused(String entry) {
    assertRefused(entry);
  }

  static List<String> allowed() {
    return ALLOWED;
  }

  @ParameterizedTest
  @MethodSource("allowed")
  void anAllowedFlagStaysAsWritten(String entry) {
    assertThat(Docker.checkFlag(entry)).isEqualTo(entry);
  }

  @Test
  void aLaunchsOwnFlagsJoinTheDefaultsAndReplaceTheirLikes() throws Exception {
    Docker defaults = Docker.builder().flag("--shm-size=1g").flag("--label=a=1").cpus(2).build();
    List<String> argv =
        preview(defaults.toBuilder().flag("--label=a=2").flag("--label=b=1").cpus(0.5), writing())
            .argv();
    assertThat(argv)
        .contains("--shm-size=1g", "--label=a=2", "--label=b=1", "--cpus=0.5")
        .doesNotContain("--label=a=1", "--cpus=2");
    assertThat(preview(defaults.toBuilder(), writing()).argv()).contains("--cpus=2");
  }

  @Test
  void badLimitsAndImagesAreRefusedWhereTheyAreGiven() {
    assertThatIllegalArgumentException().isThrownBy(() -> Docker.builder().memory(512));
    assertThatIllegalArgumentException().isThrownBy(() -> Docker.builder().cpus(Double.NaN));
    assertThatIllegalArgumentException().isThrownBy(() -> Docker.builder().image("--privileged"));
    assertThatIllegalArgumentException().isThrownBy(() -> Docker.builder().imageHome("/etc"));
  }
}
