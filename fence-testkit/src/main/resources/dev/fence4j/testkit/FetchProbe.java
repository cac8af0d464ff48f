import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** Prints the body of each address that answers, using the client that it is told to. */
class FetchProbe {
  public static void main(String[] args) throws InterruptedException {
    for (int i = 1; i < args.length; i++) {
      URI uri = URI.create(args[i]);
      try {
        if (args[0].equals("HttpClient")) {
          HttpResponse<String> response =
              HttpClient.newHttpClient()
                  .send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
          System.out.println(response.statusCode() == 200 ? response.body() : "");
        } else {
          uri.toURL().openStream().transferTo(System.out);
        }
      } catch (IOException e) {
        System.err.println(uri + " " + e);
      }
    }
    System.out.flush();
  }
}
