#include "launcher.h"

int main(int count, char **arguments) {
  const char *mode = count > 1 ? arguments[1] : "";
  if (is(mode, "outside") && count > 3) return outside(arguments[2], arguments + 3);
  if (is(mode, "inside")) return inside(arguments + 2);
  if (is(mode, "join") && count == 3) return join(arguments[2]);
  if (is(mode, "probe") && count <= 3) return probe(arguments[2]);
  if (is(mode, "sweep")) return sweep_cgroups(arguments + 2);
  if (is(mode, "dial") && (count == 4 || count == 6)) return dial(arguments + 2);
  if (is(mode, "pod") && (count == 4 || count == 6)) return pod(arguments[0], arguments + 2);
  if (is(mode, "attach") && count == 3) return attach_streams(arguments[2]);
  refuse("usage", "outside SCRIPT PROGRAM... | inside [ROUTE] | join SCRIPT | probe [SOCKET] | sweep CGROUP... | "
                  "dial ADDRESS PORT [HOST PORT] | pod FOLDER SECONDS [ADDRESS PORT] | attach FOLDER");
}
