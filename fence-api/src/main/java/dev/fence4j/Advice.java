package dev.fence4j;

import dev.fence4j.internal.advice.Explanation;
import dev.fence4j.internal.advice.Remedy;
import dev.fence4j.internal.util.JsonText;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One cause of refusals: what was refused, why, and the narrowest safe way to allow it. Immutable.
 *
 * <p>The child chose what to try, so advice is no evidence that it should have the access. Let a
 * person decide.
 */
public final class Advice {
  private final Explanation explanation;

  private Advice(Explanation explanation) {
    this.explanation = explanation;
  }

  static List<Advice> of(List<Explanation> explanations) {
    return explanations.stream().map(Advice::new).toList();
  }

  /** The refusals that have this cause, in the order seen. Never empty. */
  public List<Event> refusals() {
    return explanation.refusals();
  }

  /** What would allow it. Empty if it should stay closed, or if no rule can open it. */
  public Optional<Allowance> allowance() {
    return explanation.remedy().map(Allowance::new);
  }

  /** One line of JSON, with {@code text}, {@code refusals} and any {@code allowance}. */
  public String toJson() {
    JsonText json = new JsonText().text("text", toString());
    allowance().ifPresent(allowance -> json.json("allowance", allowance.toJson()));
    return json.array("refusals", refusals().stream().map(Event::toJson).toList()).toString();
  }

  /**
   * The whole advice in one to three sentences, for a person or a model. Control characters are
   * escaped. The wording may change.
   */
  @Override
  public String toString() {
    return Text.printable(explanation.text());
  }

  /** One addition to a launch. Immutable. Later releases may add kinds. */
  public static final class Allowance {
    /** As {@link Policy.Builder#allowHost} or {@link Session#allowHost}. The value is the entry. */
    public static final String HOST = Remedy.HOST;

    /** As {@link Policy.Builder#allowRead(Path)}. The value is a folder, or else one file. */
    public static final String READ = Remedy.READ;

    /** As {@link Policy.Builder#allowWrite(Path)}. The value is a folder, or else one file. */
    public static final String WRITE = Remedy.WRITE;

    /** As {@link Policy.Builder#workspace}. The value is the folder. */
    public static final String WORKSPACE = Remedy.WORKSPACE;

    /** As {@link Policy.Builder#privateHome}. The value is empty. */
    public static final String PRIVATE_HOME = Remedy.PRIVATE_HOME;

    /** A toolchain of {@code fence-agent}. The value is a name for {@code Toolchain.named}. */
    public static final String TOOLCHAIN = Remedy.TOOLCHAIN;

    private final Remedy remedy;

    private Allowance(Remedy remedy) {
      this.remedy = remedy;
    }

    /** One of this class's constants. */
    public String kind() {
      return remedy.kind();
    }

    /** What to allow, as the kind says. The child may have chosen it: escape it to show it. */
    public String value() {
      return remedy.value();
    }

    /**
     * The policy with this added.
     *
     * @throws IllegalStateException for a {@link #TOOLCHAIN}, which is not part of a policy
     */
    public Policy applyTo(Policy policy) {
      Policy.Builder wider = policy.toBuilder();
      switch (kind()) {
        case HOST -> wider.allowHost(value());
        case READ -> wider.allowRead(Path.of(value()));
        case WRITE -> wider.allowWrite(Path.of(value()));
        case WORKSPACE -> wider.workspace(Path.of(value()));
        case PRIVATE_HOME -> wider.privateHome();
        default ->
            throw new IllegalStateException(
                "A toolchain is not part of a policy: give Toolchain.named(\"%s\") to a Run"
                    .formatted(value()));
      }
      return wider.build();
    }

    private String toJson() {
      return new JsonText().text("kind", kind()).text("value", value()).toString();
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Allowance that && remedy.equals(that.remedy);
    }

    @Override
    public int hashCode() {
      return remedy.hashCode();
    }

    @Override
    public String toString() {
      return Text.printable((kind() + " " + value()).strip());
    }
  }
}
