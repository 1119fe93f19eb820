package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.gguf.ProbeModel;
import onebit.os.model.SuggestedModel;
import onebit.os.testing.TestModels;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.testcontainers.containers.BindMode;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.utility.MountableFile;

/** The page in Chromium, from a fresh box's code on, against the image's own nginx, gateway, agent and engine. */
class PageTest {
    /** The second repository's download never ends, and the first lasts some seconds. */
    private static final String HUB = """
            user root; pid /tmp/hub.pid; events {}
            http {
                access_log off;
                server {
                    listen 127.0.0.1:8099; root /hub; index index; limit_rate_after 8m;
                    location /lab/smol/ { limit_rate 40m; }
                    location /lab/slow/ { limit_rate 100k; }
                    location / { try_files $uri $uri/index =404; }
                }
            }
            """;

    private static final String SUGGESTED = """
            \uFEFF[[models]]\r
            name = "Smol <i>LM</i>"\r
            source = " hf:lab/smol:Q8_0 "\r
            about = "Small enough for a test."\r
            megabytes = 145\r
            architecture = "Llama"\r
            [[models]]
            name = "Too large"
            source = "hf:lab/smol:F32"
            megabytes = 1000000
            [[models]]
            name = "For another engine"
            source = "hf:lab/smol:Q4_0"
            megabytes = 1
            architecture = "unknown"
            """;

    /** A grammar makes the real engine say exactly this. */
    private static final String SCRIPT = """
            <think>pondering</think>Some **bold** words, <img src=x onerror=alert(1)> and [a link](javascript:alert(3)).

            <script>alert(2)</script>

            ![a picture](http://elsewhere.invalid/x.png)

            ```js
            if (a < b) go();
            ```""";

    @TempDir
    static Path work;

    private static RootContainer box;
    private static String adminKey;

    @BeforeAll
    static void visitAFreshBox() throws IOException {
        box = new RootContainer();
        box.withEnv("HF_ENDPOINT", "http://127.0.0.1:8099").withEnv("LLAMA_ARG_THREADS", "1");
        box.withFileSystemBind(hub().toString(), "/hub", BindMode.READ_ONLY).start();
        box.copyFileToContainer(Transferable.of(HUB), "/hub.conf");
        box.copyFileToContainer(Transferable.of(SUGGESTED), SuggestedModel.PATH);
        box.shell("nginx -e stderr -c /hub.conf 2>/tmp/hub.log; rm /credentials/*; api-key");
        box.startAgent();
        box.call("model.load", "{\"name\":\"probe\"}");
        box.call("screen", "{}");
        var code = box.shell("grep -o -E '\\w{4}(-\\w{4}){3}' /run/1bit/screen").strip();

        adminKey = Browser.run("firstVisit", box.api("").address(), code, Duration.ofMinutes(1));

        box.call("screen", "{}");
        assertThat(box.shell("cat /run/1bit/screen /tmp/*.log")).doesNotContain(code, adminKey, "one-time code");
        store("spare", Transferable.of(ProbeModel.gguf()));
        store("endless", Transferable.of(ProbeModel.gguf()), "--ctx-size", "8192", "--ignore-eos");
        store(
                "scripted",
                Transferable.of(ProbeModel.gguf()),
                "--grammar",
                "root ::= " + Json.MAPPER.writeValueAsString(SCRIPT));
        box.copyFileToContainer(
                Transferable.of(RealModel.VISION.quickProjector()), "/var/lib/1bit/models/sees/mmproj.projector");
        store("sees", MountableFile.forHostPath(RealModel.VISION.gguf(), 0644), "--ctx-size", "1024", "--temp", "0");
        box.call("model.set", "{\"name\":\"smol-Q8_0\",\"options\":{\"more\":[\"--temp\",\"0\"]},\"reset\":[]}");
        Files.write(Browser.PICTURES.resolve("green.png"), RealModel.greenPicture());
    }

    private static Path hub() throws IOException {
        var hub = work.resolve("hub");
        for (var name : List.of("smol", "slow")) {
            var folder = Files.createDirectory(work.resolve(name));
            Files.copy(RealModel.CHAT.quantised("Q8_0"), folder.resolve(name + "-Q8_0.gguf"));
            if (name.equals("smol")) {
                Files.write(folder.resolve("smol-F32.gguf"), new byte[12_345]);
            }
            TestModels.publishOnHub(hub, "lab/" + name, folder);
        }
        // Only its listing is read.
        var listing = Io.list(hub.resolve("api/models/lab/smol/tree")).getFirst();
        Files.writeString(listing, Files.readString(listing).replaceAll("\\b12345\\b", "1000000000000"));
        return hub;
    }

    private static void store(String name, Transferable gguf, String... options) throws IOException {
        box.store(name, gguf, options);
        box.call("model.set", "{\"name\":\"%s\",\"options\":{\"more\":[]},\"reset\":[]}".formatted(name));
    }

    @AfterAll
    static void stop() {
        box.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"models", "chat", "keysAndConnect"})
    void theScenarioPasses(String scenario) throws IOException {
        assertThat(Browser.run(scenario, box.api("").address(), adminKey, Duration.ofMinutes(1)))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/page/../../../etc/passwd",
                "/page/%2e%2e/box.json",
                "/page/",
                "/usr/share/1bit-os/box.json",
                "/box/v1/key.claim/../status"
            })
    void noOtherFileIsServed(String path) throws IOException {
        assertThat(box.shell("curl -s -o /dev/null -w %{http_code} --path-as-is http://127.0.0.1:8000" + path))
                .matches("40[014]");
    }
}
