package dev.fence4j.tool;

import dev.fence4j.shaded.jackson.databind.node.JsonNodeFactory;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.util.List;

/** What a model is told of one tool. Immutable. */
public final class ToolDefinition {
  /** One argument. Immutable. */
  public static final class Parameter {
    private final String name;
    private final String type;
    private final boolean required;
    private final String description;

    Parameter(String name, String type, boolean required, String description) {
      this.name = name;
      this.type = type;
      this.required = required;
      this.description = description;
    }

    /** Its key in a call's JSON. */
    public String name() {
      return name;
    }

    /** {@code string}, {@code integer} or {@code boolean}, as in JSON Schema. */
    public String type() {
      return type;
    }

    /** Whether a call must give it. */
    public boolean required() {
      return required;
    }

    /** For the model. */
    public String description() {
      return description;
    }
  }

  private final String name;
  private final String description;
  private final List<Parameter> parameters;

  ToolDefinition(String name, String description, Parameter... parameters) {
    this.name = name;
    this.description = description;
    this.parameters = List.of(parameters);
  }

  /** The name to pass to {@link AgentTools#call}. */
  public String name() {
    return name;
  }

  /** What it does, and what the policy allows. */
  public String description() {
    return description;
  }

  /** In the order in which to show them. */
  public List<Parameter> parameters() {
    return parameters;
  }

  /** The parameters as the text of a JSON Schema. */
  public String inputSchema() {
    ObjectNode schema = JsonNodeFactory.instance.objectNode().put("type", "object");
    ObjectNode properties = schema.putObject("properties");
    for (Parameter each : parameters) {
      properties.putObject(each.name).put("type", each.type).put("description", each.description);
      if (each.required) {
        schema.withArrayProperty("required").add(each.name);
      }
    }
    return schema.toString();
  }

  @Override
  public String toString() {
    return name + ": " + description;
  }
}
