package dev.fence4j.config;

import dev.fence4j.Plan;
import dev.fence4j.internal.util.Text;
import java.util.List;
import java.util.stream.Stream;

/** A plan, with the layer that each of its rules came from. Immutable. */
public final class LayeredPlan {
  private final Plan plan;
  private final List<LayerRule> rules;
  private final List<LayerRule> waiting;
  private final List<String> notices;

  LayeredPlan(Plan plan, MergedLayers merged, List<String> moreNotices) {
    this.plan = plan;
    rules = List.copyOf(merged.rules);
    waiting = List.copyOf(merged.waiting);
    notices = Stream.concat(merged.notices.stream(), moreNotices.stream()).toList();
  }

  /** The plan for the merged policy. */
  public Plan plan() {
    return plan;
  }

  /** What applies: the machine's, then the host's, then each project file's. */
  public List<LayerRule> rules() {
    return rules;
  }

  /** The project's grants that do not apply, because they have not been approved. */
  public List<LayerRule> waiting() {
    return waiting;
  }

  /** The notices that the launch would give the user. */
  public List<String> notices() {
    return notices;
  }

  /** The whole plan, laid out for reading. */
  @Override
  public String toString() {
    StringBuilder out = new StringBuilder(plan.toString());
    Text.section(out, "rules by layer", rules);
    Text.section(out, "waiting for approval", waiting);
    Text.section(out, "notices", notices);
    return out.toString();
  }
}
