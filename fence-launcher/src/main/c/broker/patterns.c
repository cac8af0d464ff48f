/*
 * The denies by pattern, for the paths that come to match after the start. Those that matched then
 * are in the table. PatternRule.java comes to the same verdicts.
 */
#include "broker.h"

#include <strings.h>

/* A glob beneath a folder, whose path ends in a slash. */
struct placed {
  const char *folder, *text_in_name;
  struct glob *glob;
  bool enters_git;
  struct placed *next;
};
static struct pattern {
  enum access leaves;
  struct placed *globs, *exceptions;
  struct pattern *next;
} *patterns;

void add_pattern(enum access leaves) {
  struct pattern *pattern = allocate_for_good(sizeof *pattern);
  *pattern = (struct pattern){leaves, .next = patterns};
  patterns = pattern;
}

/* Adds a `match` or an `except` to the last pattern. */
void add_glob(const struct directive *directive, bool ignores_case) {
  const char *folder = directive->operands[0], *text = directive->operands[1];
  if (!patterns || *folder != '/' || folder[strlen(folder) - 1] != '/') refuse("misplaced glob", text);
  bool denies = directive->verb == GLOB_MATCH;
  struct placed *placed = allocate_for_good(sizeof *placed), **list = denies ? &patterns->globs : &patterns->exceptions;
  *placed = (struct placed){folder, denies ? directive->operands[2] : "", parse_glob(text), strstr(text, ".git/"), *list};
  placed->glob->ignores_case = ignores_case;
  *list = placed;
}

bool has_patterns(void) { return patterns; }

static bool starts_with(const struct placed *placed, const char *text, const char *start, size_t length) {
  return !(placed->glob->ignores_case ? strncasecmp : strncmp)(text, start, length);
}

/* Returns the part of the path that the glob applies to, or NULL. */
static const char *beneath(const struct placed *placed, const char *path) {
  size_t length = strlen(placed->folder);
  return starts_with(placed, path, placed->folder, length) ? path + length : NULL;
}

/* From here on a path has a slash after each name, and `end` is the slash after the one that is meant. */
static enum glob_result match_inside(const struct placed *placed, const char *path, const char *end) {
  if (starts_with(placed, placed->folder, path, (size_t)(end + 1 - path))) return PAST_NAMED_FOLDER;
  const char *rest = beneath(placed, path);
  return rest ? match_glob(placed->glob, rest, end + 1) : NO_MATCH;
}

static bool is_excepted(const struct pattern *pattern, const char *path, const char *end) {
  for (const struct placed *each = pattern->exceptions; each; each = each->next) {
    const char *rest = beneath(each, path);
    for (const char *slash = rest ? strchr(rest, '/') : NULL; slash && slash <= end; slash = strchr(slash + 1, '/'))
      if (match_glob(each->glob, rest, slash) == MATCH) return true;
  }
  return false;
}

static bool leads_to_exception(const struct pattern *pattern, const char *path, const char *end) {
  for (const struct placed *each = pattern->exceptions; each; each = each->next)
    if (match_inside(each, path, end) != NO_MATCH) return true;
  return false;
}

/* No wildcard enters git's own folder, where a lock file or a branch could match. */
static const char *where_it_stops(const struct placed *placed, const char *rest) {
  const char *git = placed->enters_git ? NULL : strstr(rest - 1, "/.git/");
  return git ? git + strlen("/.git/") : strchr(rest, '\0');
}

static bool is_folder(const char *given) {
  struct stat status;
  return given[strlen(given) - 1] == '/' || (lstat(given, &status) == 0 && S_ISDIR(status.st_mode));
}

static bool denies(const struct pattern *pattern, const struct placed *placed, const char *given, const char *path,
                   size_t settled) {
  const struct glob *glob = placed->glob;
  const char *rest = beneath(placed, path);
  if (!rest || !*rest || !(glob->ignores_case ? strcasestr : strstr)(rest, placed->text_in_name)) return false;
  const char *stop = where_it_stops(placed, rest);
  for (const char *end = strchr(rest, '/'); end && end < stop; end = strchr(end + 1, '/')) {
    if (end <= path + settled || match_glob(glob, rest, end) != MATCH) continue;
    if (is_excepted(pattern, path, end)) return false;
    /* A folder on the way to an exception can stay open if each of its entries matches by itself. */
    bool is_open_ended = glob->steps[glob->count - 1].kind == ANY_TEXT;
    if (!is_open_ended || !leads_to_exception(pattern, path, end) || !(end[1] || is_folder(given))) return true;
  }
  return false;
}

static char *with_slash(const char *given, char path[PATH_MAX + 2]) {
  char *end = stpcpy(path, given);
  if (end[-1] != '/') strcpy(end++, "/");
  return end - 1;
}

/*
 * The most that the patterns allow at a real path. A final slash says that it is to be a folder. The
 * names in its first `settled` bytes are not tried.
 */
enum access limit_by_patterns(const char *given, size_t settled) {
  char path[PATH_MAX + 2];
  enum access limit = BROKERED;
  if (patterns) with_slash(given, path);
  for (const struct pattern *pattern = patterns; pattern; pattern = pattern->next)
    for (const struct placed *each = pattern->globs; each && pattern->leaves < limit; each = each->next)
      if (denies(pattern, each, given, path, settled)) limit = pattern->leaves;
  return limit;
}

/* The best result of any glob for what lies beneath the path. */
enum glob_result match_beneath(const char *given) {
  char path[PATH_MAX + 2];
  const char *end = patterns ? with_slash(given, path) : NULL;
  enum glob_result best = NO_MATCH;
  for (const struct pattern *pattern = patterns; pattern; pattern = pattern->next) {
    for (const struct placed *each = pattern->globs; each; each = each->next) {
      const char *rest = beneath(each, path);
      bool is_in_git = rest && !each->enters_git && strstr(rest - 1, "/.git/");
      enum glob_result result = is_in_git ? NO_MATCH : match_inside(each, path, end);
      if (result > best && !is_excepted(pattern, path, end)) best = result;
    }
  }
  return best;
}
