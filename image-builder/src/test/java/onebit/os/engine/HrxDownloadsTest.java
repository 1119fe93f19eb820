package onebit.os.engine;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.Filter;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import com.sun.net.httpserver.SimpleFileServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import onebit.os.debian.Tools;
import onebit.os.testing.Shared;
import onebit.os.testing.TestProxy;
import onebit.os.testing.TestStack;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real pip, git and CMake of the build root, behind a company's proxy and with a company's authority. */
@Tag("slow")
class HrxDownloadsTest {
    @TempDir
    Path work;

    private final List<String> requests = new CopyOnWriteArrayList<>();
    private HttpsServer server;

    @BeforeEach
    void serve() throws IOException, GeneralSecurityException {
        Shared.PACKAGES.toolbox(Tools.ENGINE).sandbox().writable(work, "/work").run("sh", "-ec", """
                cd /work
                openssl req -x509 -newkey rsa -noenc -subj /CN=a -addext subjectAltName=IP:127.0.0.2 -keyout key -out company.pem
                openssl pkcs12 -export -in company.pem -inkey key -passout pass:a -out keys
                mkdir -p web/a-1.dist-info; cd web
                printf 'Metadata-Version: 2.1\\nName: a\\nVersion: 1\\n' >a-1.dist-info/METADATA
                printf 'Wheel-Version: 1.0\\n' >a-1.dist-info/WHEEL
                python3 -m zipfile -c a-1-py3-none-any.whl a-1.dist-info
                tar -cf headers.tar a-1.dist-info
                git init -q --bare json.git; git -C json.git update-server-info
                echo page >latest""");
        var password = "a".toCharArray();
        var managers = KeyManagerFactory.getInstance("PKIX");
        managers.init(KeyStore.getInstance(work.resolve("keys").toFile(), password), password);
        var context = SSLContext.getInstance("TLS");
        context.init(managers.getKeyManagers(), null, null);
        server = HttpsServer.create(
                new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0),
                0,
                "/",
                SimpleFileServer.createFileHandler(work.resolve("web")),
                Filter.beforeHandler(
                        "", exchange -> requests.add(exchange.getRequestURI().getPath())));
        server.setHttpsConfigurator(new HttpsConfigurator(context));
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void allGoesThroughTheProxyWhosePasswordIsKeptNowhere() throws IOException {
        // Nothing listens at this address, but the proxy takes it for the server's.
        var stack = stackThatDownloadsFrom(
                "https://127.0.0.2:%d/".formatted(server.getAddress().getPort()));
        stack.cli.env("SSL_CERT_FILE", work.resolve("company.pem")).env("no_proxy", "none");
        try (var proxy = new TestProxy()) {
            var address = proxy.address().replace("127.0.0.1", "localhost");
            var wrong = address.replace("me:", "me:s3cret");
            var failure = stack.cli
                    .env("https_proxy", wrong)
                    .run("lock", "engine")
                    .failed(1, "toolchain step failed", "through http://***@localhost", "407")
                    .err();
            var log = Path.of(
                    StringUtils.substringAfter(failure, "see the whole log, ").strip());
            assertThat(failure + Files.readString(log)).doesNotContain("s3cret");
            Files.delete(log);

            assertThat(stack.cli
                            .env("https_proxy", address)
                            .run("lock", "engine")
                            .succeeded()
                            .out())
                    .contains("ggml-hrx-deps-build/_deps/hsa-src");
            assertThat(requests)
                    .contains("/json.git/info/refs", "/a-1-py3-none-any.whl", "/headers.tar")
                    .as("llama.cpp's web page, which no pin covers")
                    .doesNotContain("/latest");

            assertThat(stack.cli
                            .env("https_proxy", wrong)
                            .run("lock", "engine")
                            .succeeded()
                            .err())
                    .doesNotContain("Compiling", "Fetching the");
        }
    }

    private TestStack stackThatDownloadsFrom(String web) throws IOException {
        var stack = new TestStack(work);
        stack.engineKeys("");
        stack.engine
                .replace("scripts/fetch-rocm-sdk.sh", "python3 -m venv --without-pip \"$2\"", """
                        echo "through $https_proxy"
                        git ls-remote %1$sjson.git
                        python3 -m venv "$2"
                        "$2/bin/python" -m pip download --disable-pip-version-check -d /tmp %1$sa-1-py3-none-any.whl
                        # pip's files lie on the disk of the toolchain, and it keeps no cache.
                        [ "$(stat -c %%d /tmp "$HOME" /opt | uniq | wc -l)" = 1 ]
                        [ ! -e "$HOME/.cache/pip" ]
                        """.formatted(web))
                .commit("Download");
        stack.system
                .replace("CMakeLists.txt", "project(hrx C)", """
                        project(hrx C)
                        include(FetchContent)
                        FetchContent_Declare(hsa URL %sheaders.tar)
                        FetchContent_MakeAvailable(hsa)
                        """.formatted(web))
                .commit("Download");
        stack.fork
                .write("page-address.cmake", "set(PAGE_ADDRESS %s)\n".formatted(web))
                .commit("Download");
        stack.pinHeads();
        return stack;
    }
}
