package onebit.os.api;

/** Where a browser finds a box's page. */
public record PageAddress(String scheme, String host, int port) {
    /** By the name that the box announces on its own network. */
    public static PageAddress local(String scheme, String hostName) {
        return new PageAddress(scheme, hostName + ".local", Wire.API_PORT);
    }

    public String url() {
        return "%s://%s:%s/".formatted(scheme, host.contains(":") ? "[" + host + "]" : host, port);
    }

    /** The link that signs in with a one-time code. A browser does not send the part after the # along. */
    public String signInLink(String code) {
        return url() + "#code=" + code;
    }
}
