package onebit.os.base;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import onebit.os.testing.Cli;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProxiesTest {
    @TempDir
    Path work;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            http://mirror.example/a     | http://plain.example:3128
            https://mirror.example/a    | http://secure.example:8080
            https://a.inside.example/   |
            http://INSIDE.example/      |
            http://10.11.255.1/         |
            http://10.12.0.1/           | http://plain.example:3128
            http://[fd12::1]/           |
            http://notinside.example/   | http://plain.example:3128
            """)
    void eachSchemeHasItsProxyUnlessTheHostIsExempt(URI address, URI proxy) {
        var environment = Map.of(
                "http_proxy",
                "plain.example:3128",
                "HTTPS_PROXY",
                "http://secure.example:8080",
                "no_proxy",
                "localhost, .inside.example,10.8.0.0/14,fd00::/8");
        assertThat(new Proxies(environment).forHost(address.getScheme(), address.getHost()))
                .isEqualTo(Optional.ofNullable(proxy));
    }

    @Test
    void aCommandGoesThroughTheProxy() throws IOException {
        Shared.write(work.resolve("debian/dists/forky/InRelease"), "");
        try (var proxy = new FileServer(work)) {
            var doctor = new Cli(work)
                    .env("http_proxy", proxy.address())
                    .env("no_proxy", "none")
                    .run("doctor", "--mirror", "http://127.0.0.1:1/debian");
            assertThat(doctor.out()).contains("OK       mirror");
            assertThat(proxy.requests).containsExactly("/debian/dists/forky/InRelease");
        }
    }
}
