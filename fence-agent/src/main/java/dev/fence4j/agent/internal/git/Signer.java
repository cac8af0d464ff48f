package dev.fence4j.agent.internal.git;

import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes a signed copy of a chain of commits, and checks that it matches. It moves no ref. */
record Signer(HostGit git, Worktree worktree) {
  private static final Pattern AUTHOR =
      Pattern.compile("([^<>]*) <([^<>]*)> ([0-9]+ [-+][0-9]{4})");
  private static final Pattern ENCODING = Pattern.compile("[A-Za-z0-9_.:-]{1,40}");

  /** Returns the copy of {@code head}, or empty if {@code base} already has it. */
  Optional<Commit> sign(String base, String head) throws IOException, InterruptedException {
    String excluded = "^" + resolve(base);
    List<String> ids =
        git.ask("", "rev-list", "--topo-order", "--reverse", head, excluded, "--").lines().toList();
    if (ids.isEmpty()) {
      return Optional.empty();
    }
    List<Commit> judged = read(ids);
    Map<String, String> copies = new HashMap<>();
    for (Commit commit : judged) {
      copies.put(commit.id(), copy(commit, parents(commit, copies)));
    }
    List<Commit> signed = read(ids.stream().map(copies::get).toList());
    for (int i = 0; i < ids.size(); i++) {
      compare(judged.get(i), signed.get(i), parents(judged.get(i), copies));
    }
    if (!ids.get(ids.size() - 1).equals(head)) {
      throw new IOException("the judged head " + head + " is not a commit");
    }
    return Optional.of(signed.get(ids.size() - 1));
  }

  private String resolve(String base) throws IOException, InterruptedException {
    try {
      return git.commit(base);
    } catch (IOException e) {
      throw new IOException(
          "the base " + Text.quoted(base) + " is not a commit: " + e.getMessage(), e);
    }
  }

  private static List<String> parents(Commit commit, Map<String, String> copies) {
    return commit.values("parent").stream().map(id -> copies.getOrDefault(id, id)).toList();
  }

  private String copy(Commit commit, List<String> parents)
      throws IOException, InterruptedException {
    Matcher author = AUTHOR.matcher(commit.value("author"));
    String tree = commit.value("tree");
    // These become arguments, and the child wrote them.
    if (!author.matches()
        || !ENCODING.matcher(commit.encoding()).matches()
        || !Refs.isObjectId(tree)
        || !parents.stream().allMatch(Refs::isObjectId)) {
      throw new IOException("the commit " + commit.id() + " has a malformed header");
    }
    String encoding = "i18n.commitEncoding=" + commit.encoding();
    List<String> arguments = new ArrayList<>(List.of("-c", encoding, "commit-tree", "-S", tree));
    parents.forEach(parent -> arguments.addAll(List.of("-p", parent)));
    List<String> identity = List.of(author.group(1), author.group(2), "@" + author.group(3));
    return git.asAuthor(worktree.own(), identity, commit.message(), arguments).strip();
  }

  private static void compare(Commit judged, Commit signed, List<String> parents)
      throws IOException {
    if (!signed.isSigned()
        || !signed.value("tree").equals(judged.value("tree"))
        || !signed.values("parent").equals(parents)
        || !signed.value("author").equals(judged.value("author"))
        || !signed.message().equals(judged.message())) {
      throw new IOException(
          "git's copy %s of %s is unsigned, or differs in tree, parents, author or message"
              .formatted(signed.id(), judged.id()));
    }
  }

  private List<Commit> read(List<String> ids) throws IOException, InterruptedException {
    String batch = git.ask(String.join("\n", ids) + "\n", "cat-file", "--batch");
    List<Commit> commits = new ArrayList<>();
    int at = 0;
    for (String id : ids) {
      Matcher header = Pattern.compile(Pattern.quote(id) + " commit ([0-9]{1,9})\n").matcher(batch);
      header.region(Math.min(at, batch.length()), batch.length());
      int end = header.lookingAt() ? header.end() + Integer.parseInt(header.group(1)) : -1;
      if (end < 0 || end > batch.length()) {
        throw new IOException(Text.quoted(id) + " is missing or is not a commit; run git fsck");
      }
      commits.add(Commit.parse(id, batch.substring(header.end(), end)));
      at = end + 1;
    }
    return commits;
  }
}
