package onebit.os.pins;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManager;
import okhttp3.Headers;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import okio.Buffer;
import org.apache.commons.lang3.math.NumberUtils;
import org.eclipse.jgit.transport.http.HttpConnection;
import org.jspecify.annotations.Nullable;

/** One of JGit's requests, sent when JGit first asks for the answer. */
final class GitConnection implements HttpConnection {
    private final GitOverHttp sender;
    private final URL url;
    private final Headers.Builder headers = new Headers.Builder();
    // What we send is a list of commits, or the push of a bump, so it fits in memory.
    private final Buffer body = new Buffer();
    private String method = "GET";
    private @Nullable Response response;

    GitConnection(URL url, GitOverHttp sender) {
        this.sender = sender;
        this.url = url;
    }

    private Response response() throws IOException {
        if (response == null) {
            var request = new Request.Builder()
                    .url(url)
                    .headers(headers.build())
                    .method(method, method.equals("POST") ? RequestBody.create(body.snapshot(), null) : null);
            response = sender.send(request.build());
        }
        return response;
    }

    private Headers answered() {
        try {
            return response().headers();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void connect() throws IOException {
        response();
    }

    @Override
    public int getResponseCode() throws IOException {
        return response().code();
    }

    @Override
    public String getResponseMessage() throws IOException {
        return response().message();
    }

    @Override
    public InputStream getInputStream() throws IOException {
        return response().body().byteStream();
    }

    @Override
    public Map<String, List<String>> getHeaderFields() {
        return answered().toMultimap();
    }

    @Override
    public List<String> getHeaderFields(String name) {
        return answered().values(name);
    }

    @Override
    public @Nullable String getHeaderField(String name) {
        return answered().get(name);
    }

    @Override
    public @Nullable String getContentType() {
        return getHeaderField("Content-Type");
    }

    @Override
    public int getContentLength() {
        return NumberUtils.toInt(getHeaderField("Content-Length"), -1);
    }

    @Override
    public URL getURL() {
        return url;
    }

    @Override
    public String getRequestMethod() {
        return method;
    }

    @Override
    public void setRequestMethod(String method) {
        this.method = method;
    }

    @Override
    public void setRequestProperty(String name, String value) {
        headers.set(name, value);
    }

    @Override
    public OutputStream getOutputStream() {
        return body.outputStream();
    }

    // The methods below do nothing, since WebClient decides the proxy, timeouts, framing and TLS trust.

    @Override
    public boolean usingProxy() {
        return false;
    }

    @Override
    public void setUseCaches(boolean use) {}

    @Override
    public void setConnectTimeout(int milliseconds) {}

    @Override
    public void setReadTimeout(int milliseconds) {}

    @Override
    public void setInstanceFollowRedirects(boolean follow) {}

    @Override
    public void setDoOutput(boolean output) {}

    @Override
    public void setFixedLengthStreamingMode(int length) {}

    @Override
    public void setChunkedStreamingMode(int length) {}

    @Override
    public void configure(KeyManager[] keys, TrustManager[] trust, SecureRandom random) {}

    @Override
    public void setHostnameVerifier(HostnameVerifier verifier) {}
}
