package dev.fence4j.internal.files;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShellLineTest {
  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '¦',
      textBlock =
          """
          tools/lint docs/notes => [tools/lint]
          sh ssh.sh -v => [ssh.sh]
          /usr/bin/env A=b/c python3 -u tools/filter.py %f => [tools/filter.py]
          bash -ec './one && ./two' name => [./one, ./two]
          f() { cat a/b | ./one > out/log; }; f => [./one]
          "$(git rev-parse --show-toplevel)/my tools/x" => [./my tools/x]
          $HOME/bin/x; ${PWD}/y => [~/bin/x, ./y]
          ssh -i keys/id -F ssh/config => [ssh/config]
          timeout 10 uv run python tools/x.py => [tools/x.py]
          python -m tool a/b; perl -pe s/a/b/; sed s/a/b/ => []
          git log origin/main.. 2>/dev/null | less -R => []
          'never closed/x => [never closed/x]
          """)
  void findsTheScripts(String line, String scripts) {
    assertThat(ShellLine.scriptsIn(line)).hasToString(scripts);
  }
}
