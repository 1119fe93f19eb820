package onebit.os.agent.gateway;

import org.apache.hc.core5.http.HttpRequest;
import tools.jackson.core.io.JsonStringEncoder;

/** The API that a client speaks, which decides the shape of its errors. nginx.conf has the same rule for nginx's own. */
enum Dialect {
    OPENAI,
    ANTHROPIC;

    static Dialect of(HttpRequest request) {
        return request.getPath().startsWith("/v1/messages") || request.containsHeader("anthropic-version")
                ? ANTHROPIC
                : OPENAI;
    }

    /** {@code code} is a machine-readable error code, which only OpenAI's errors have. */
    String error(int status, String code, String message) {
        var quoted = new StringBuilder();
        JsonStringEncoder.getInstance().quoteAsString(message, quoted);
        return this == OPENAI
                ? "{\"error\":{\"message\":\"" + quoted + "\",\"type\":\"" + openAiType(status)
                        + "\",\"param\":null,\"code\":\"" + code + "\"}}"
                : "{\"type\":\"error\",\"error\":{\"type\":\"" + anthropicType(status) + "\",\"message\":\"" + quoted
                        + "\"}}";
    }

    /** The same, as an event in a stream. */
    String errorEvent(int status, String code, String message) {
        return (this == OPENAI ? "data: " : "event: error\ndata: ") + error(status, code, message) + "\n\n";
    }

    private static String openAiType(int status) {
        return switch (status) {
            case 401 -> "authentication_error";
            case 429 -> "rate_limit_error";
            case 501 -> "not_supported_error";
            case 503 -> "unavailable_error";
            default -> status < 500 ? "invalid_request_error" : "server_error";
        };
    }

    private static String anthropicType(int status) {
        return switch (status) {
            case 401 -> "authentication_error";
            case 403 -> "permission_error";
            case 404 -> "not_found_error";
            case 413 -> "request_too_large";
            case 429 -> "rate_limit_error";
            case 503 -> "overloaded_error";
            default -> status < 500 ? "invalid_request_error" : "api_error";
        };
    }
}
