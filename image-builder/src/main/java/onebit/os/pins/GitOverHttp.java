package onebit.os.pins;

import java.io.IOException;
import java.net.Proxy;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import okhttp3.Request;
import okhttp3.Response;
import onebit.os.base.WebClient;
import org.eclipse.jgit.transport.http.HttpConnection;
import org.eclipse.jgit.transport.http.HttpConnectionFactory;
import org.jspecify.annotations.Nullable;

/**
 * Sends the requests of one JGit command with {@link WebClient}. JGit leaves some responses open, so this closes them
 * all.
 */
final class GitOverHttp implements HttpConnectionFactory, AutoCloseable {
    private final List<Response> answers = new ArrayList<>();
    private @Nullable IOException fault;

    @Override
    public HttpConnection create(URL url) {
        return new GitConnection(url, this);
    }

    @Override
    public HttpConnection create(URL url, Proxy unused) {
        return create(url);
    }

    Response send(Request request) throws IOException {
        // JGit treats any error after a login as a rejected login, and would retry without it.
        if (fault != null) {
            throw fault;
        }
        try {
            // JGit follows redirects by git's own rules.
            var answer = WebClient.send(request, client -> client.followRedirects(false));
            answers.add(answer);
            WebClient.unlessBusy(answer);
            // JGit would take a web page for git's old dumb protocol, with which it can neither list nor fetch shallow.
            if (answer.code() == 200
                    && !String.valueOf(answer.header("Content-Type")).startsWith("application/x-git-")) {
                throw new IOException("it does not answer as a git server does");
            }
            return answer;
        } catch (IOException e) {
            fault = e;
            throw e;
        }
    }

    @Override
    public void close() {
        answers.forEach(Response::close);
    }
}
