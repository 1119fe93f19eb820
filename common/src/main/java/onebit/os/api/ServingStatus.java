package onebit.os.api;

import java.util.List;

/**
 * How the box answers its clients.
 *
 * @param model the one that a request gets
 * @param health the HTTP status of /health, or 0 when the proxy does not answer
 * @param engineState "running", also while it loads; "failed"; "dead" when it has been stopped; or "unloaded" until
 *     the next request
 * @param scheme what port 8000 speaks now: "http" or "https"
 */
public record ServingStatus(String model, int health, String engineState, String scheme, List<String> problems) {}
