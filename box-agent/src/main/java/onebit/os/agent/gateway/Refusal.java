package onebit.os.agent.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.message.BasicClassicHttpResponse;

/** The gateway's own answers, in the shape of OpenAI's errors. nginx adds the headers for other origins. */
enum Refusal {
    NO_KEY(401, "Unauthorized", "WWW-Authenticate", "Bearer", """
            {"error":{"message":"Send the key of this box as: Authorization: Bearer KEY","type":"authentication_error","code":"invalid_api_key"}}
            """),
    NO_ENGINE(503, "Service Unavailable", "Retry-After", "1", """
            {"error":{"message":"The engine is not running yet","type":"unavailable_error","code":503}}
            """);

    private final int status;
    private final String reason;
    private final String header;
    private final String value;
    private final String json;

    Refusal(int status, String reason, String header, String value, String json) {
        this.status = status;
        this.reason = reason;
        this.header = header;
        this.value = value;
        this.json = json;
    }

    void send(HttpChannel client, ClassicHttpRequest request) throws IOException, HttpException {
        var body = json.getBytes(UTF_8);
        var response = new BasicClassicHttpResponse(status, reason);
        response.setHeader("Content-Type", "application/json");
        response.setHeader("Content-Length", body.length);
        response.setHeader(header, value);
        client.send(response, new ByteArrayInputStream(request.getMethod().equals("HEAD") ? new byte[0] : body));
    }
}
