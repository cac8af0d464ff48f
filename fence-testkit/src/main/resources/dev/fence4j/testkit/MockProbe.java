import org.mockito.Mockito;

/** Mocks a final class, which only the inline mock maker can. */
class MockProbe {
  public static void main(String[] args) {
    Final mock = Mockito.mock(Final.class);
    Mockito.when(mock.answer()).thenReturn("mocked");
    System.out.println(mock.answer());
  }

  static final class Final {
    String answer() {
      return "real";
    }
  }
}
