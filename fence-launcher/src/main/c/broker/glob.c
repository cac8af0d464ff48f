/* Matches a glob with no braces, as Glob.java does. The JVM has checked its syntax. */
#include "broker.h"

#include <ctype.h>

/* A byte that is not valid UTF-8 stands for itself. */
static uint32_t take_character(const char **text) {
  const unsigned char *at = (const unsigned char *)*text;
  int more = *at >= 0xf0 ? 3 : *at >= 0xe0 ? 2 : *at >= 0xc0 ? 1 : 0;
  uint32_t character = more ? *at & (0x3fu >> more) : *at;
  for (int i = 1; i <= more; i++) {
    if ((at[i] & 0xc0) != 0x80) return (*text)++, *at;
    character = character << 6 | (at[i] & 0x3fu);
  }
  *text += more + 1;
  return character;
}

struct glob *parse_glob(const char *text) {
  if (!*text || strlen(text) > 4 * MAX_GLOB_STEPS) refuse("malformed glob", text);
  struct glob *glob = allocate_for_good(sizeof *glob);
  glob->steps = allocate_for_good(strlen(text) * sizeof *glob->steps);
  for (const char *at = text; *at;) {
    const char *start = at;
    struct glob_step step = {LITERAL, 0, at + 1};
    if (!strncmp(at, "**/", 3) && (at == text || at[-1] == '/')) step.kind = FOLDERS, at += 3;
    else if (!strncmp(at, "**", 2)) step.kind = ANY_TEXT, at += 2;
    else if (*at == '*') step.kind = ANY_IN_NAME, at++;
    else if (*at == '?') step.kind = ANY_CHARACTER, at++;
    else if (*at == '[' && strchr(at, ']')) step.kind = CLASS, at = strchr(at, ']') + 1;
    else if (*at != '[' && (*at != '\\' || *++at)) step.character = take_character(&at);
    if (at == start || glob->count == MAX_GLOB_STEPS) refuse("malformed glob", text);
    glob->steps[glob->count++] = step;
  }
  return glob;
}

static bool is_in_class(const char *members, uint32_t character, uint32_t other_case) {
  bool negated = *members == '!', one = false, other = false;
  for (members += negated; *members != ']';) {
    uint32_t low = take_character(&members), high = low;
    if (*members == '-' && members[1] != ']') members++, high = take_character(&members);
    one |= low <= character && character <= high;
    other |= low <= other_case && other_case <= high;
  }
  return one != negated || other != negated;
}

static bool accepts(const struct glob *glob, const struct glob_step *step, uint32_t character) {
  uint32_t other_case = glob->ignores_case && character < 0x80 && isalpha((int)character) ? character ^ ' ' : character;
  if (step->kind == LITERAL) return step->character == character || step->character == other_case;
  return character != '/' && (step->kind == ANY_CHARACTER || is_in_class(step->members, character, other_case));
}

/* A star may stand for nothing, so the step after it is live too. */
static void enter(const struct glob *glob, bool *live, size_t step) {
  for (live[step] = true; step < glob->count && glob->steps[step].kind >= ANY_IN_NAME;) live[++step] = true;
}

/* Follows every reading of the text up to `end` at once, so no path can make it slow. */
enum glob_result match_glob(const struct glob *glob, const char *text, const char *end) {
  bool live[MAX_GLOB_STEPS + 1], next[MAX_GLOB_STEPS + 1];
  size_t size = glob->count + 1;
  enter(glob, memset(live, 0, size), 0);
  while (text < end) {
    uint32_t character = take_character(&text);
    memset(next, 0, size);
    for (size_t i = 0; i < glob->count; i++) {
      const struct glob_step *step = &glob->steps[i];
      if (!live[i]) continue;
      if (step->kind == FOLDERS && character != '/') next[i] = true;
      else if (step->kind > ANY_IN_NAME || (step->kind == ANY_IN_NAME && character != '/')) enter(glob, next, i);
      else if (step->kind < ANY_IN_NAME && accepts(glob, step, character)) enter(glob, next, i + 1);
    }
    if (!memchr(memcpy(live, next, size), true, size)) return NO_MATCH;
  }
  if (live[glob->count]) return MATCH;
  for (size_t i = 1; i < glob->count; i++)
    if (live[i] && glob->steps[i - 1].character == '/' && end[-1] == '/') return PAST_NAMED_FOLDER;
  return MAY_MATCH;
}
