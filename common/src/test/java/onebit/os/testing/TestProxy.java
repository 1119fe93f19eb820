package onebit.os.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import onebit.os.base.Task;

/** An HTTP proxy on loopback that wants a login. It connects to loopback alone, whatever host is asked for. */
public final class TestProxy implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
    private static final String LOGIN = "Basic " + Base64.getEncoder().encodeToString("me:p@ss&<".getBytes(UTF_8));

    /** The method and target of the first request on each connection that had the right login. */
    public final List<String> requests = new CopyOnWriteArrayList<>();

    private final ServerSocket server = new ServerSocket(0, 0, LOOPBACK);

    public TestProxy() throws IOException {
        Task.start(() -> {
            while (true) {
                var client = server.accept();
                Task.start(() -> serve(client));
            }
        });
    }

    /** With the login. */
    public String address() {
        return "http://me:p%40ss&%3C@127.0.0.1:" + server.getLocalPort();
    }

    private long serve(Socket client) throws IOException {
        try (client) {
            var in = client.getInputStream();
            var out = client.getOutputStream();
            var head = new StringBuilder();
            for (int next; head.indexOf("\r\n\r\n") < 0 && (next = in.read()) >= 0; ) {
                head.append((char) next);
            }
            if (head.indexOf("\r\nProxy-Authorization: " + LOGIN + "\r\n") < 0) {
                out.write("""
                        HTTP/1.1 407 Proxy Authentication Required\r
                        Proxy-Authenticate: Basic realm="proxy"\r
                        Content-Length: 0\r
                        Connection: close\r
                        \r
                        """.getBytes(ISO_8859_1));
                return 0;
            }
            var line = head.toString().split(" ", 3);
            requests.add(line[0] + " " + line[1]);
            boolean tunnel = line[0].equals("CONNECT");
            try (var target = new Socket(
                    LOOPBACK, URI.create((tunnel ? "//" : "") + line[1]).getPort())) {
                if (tunnel) {
                    out.write("HTTP/1.1 200 OK\r\n\r\n".getBytes(ISO_8859_1));
                } else {
                    target.getOutputStream().write(head.toString().getBytes(ISO_8859_1));
                }
                Task.start(() -> {
                    try (target) {
                        return in.transferTo(target.getOutputStream());
                    }
                });
                return target.getInputStream().transferTo(out);
            }
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
    }
}
