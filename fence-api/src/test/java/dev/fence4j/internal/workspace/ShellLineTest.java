package dev.fence4j.internal.workspace;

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
          tools/lint docs/notes => {tools/lint=ALWAYS, docs/notes=IT_IS_EXECUTABLE}
          sh ssh.sh -v => {ssh.sh=ALWAYS}
          /usr/bin/env A=b/c python3 -W ignore tools/filter.py %f => {tools/filter.py=IT_IS_A_FILE}
          bash -euo pipefail a.sh => {a.sh=IT_IS_A_FILE}
          bash -ec './one && ./two' name => {./one=ALWAYS, ./two=ALWAYS}
          f() { cat b | ./one > out/log; }; f => {./one=ALWAYS}
          "$(git rev-parse --show-toplevel)/my tools/x" => {./my tools/x=ALWAYS}
          $HOME/bin/x; ${PWD}/y => {~/bin/x=ALWAYS, ./y=ALWAYS}
          ssh -F ssh/config => {ssh/config=ALWAYS}
          timeout 10 uv run x.py => {x.py=IT_IS_A_FILE}
          cd tools && ./b.sh => {tools/./b.sh=ALWAYS}
          echo "$(tools/g.sh)" `tools/h.sh` => {tools/g.sh=ALWAYS, tools/h.sh=ALWAYS}
          env -u X tools/i.sh => {tools/i.sh=IT_IS_EXECUTABLE}
          python -m tool; go test; bun build; uv sync; black app.py => {}
          git log $(git branch)..origin/main 2>/dev/null | less => {$..origin/main=IT_IS_EXECUTABLE}
          'never closed/x => {never closed/x=ALWAYS}
          echo $(./a => {./a=ALWAYS}
          """)
  void findsTheScripts(String line, String scripts) {
    assertThat(ShellLine.scriptsIn(line)).hasToString(scripts);
  }
}
