package sample;

/** The sample project's one class. It is final, so mocking it takes an agent. */
public final class Greeter {
  public String greet() {
    return "hello";
  }

  public String shout() {
    return greet() + "!";
  }
}
