package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import onebit.os.base.Places;
import onebit.os.debian.Stanza;
import onebit.os.disk.Layout;
import onebit.os.gguf.ProbeModel;
import onebit.os.image.DiskImage;
import onebit.os.store.FileStamp;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.vm.Api;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** try, test and run, as a user calls them. */
class CommandsTest {
    @TempDir
    Path work;

    private String xpath(String expression) throws Exception {
        var report = DocumentBuilderFactory.newDefaultInstance()
                .newDocumentBuilder()
                .parse(work.resolve("junit.xml").toFile());
        return XPathFactory.newDefaultInstance().newXPath().evaluate(expression, report);
    }

    private Cli.Result test(Path image) throws IOException {
        return SharedImage.built().cli.run("test", image, "-o", work);
    }

    private void assertFails(Path image, String cause, String logLine) throws Exception {
        test(image).failed(1, cause, logLine);
        assertThat(xpath("//failure/@message")).contains(cause);
        assertThat(work.resolve("serial.log")).content().contains(logLine);
    }

    @Test
    @LongTest
    void initThenTryGetsAnAnswer() throws IOException {
        var launcher = Places.home().resolve("1bit-os").toString();
        Cli.finish(new ProcessBuilder(launcher, "init", "mine").directory(work.toFile()), "")
                .succeeded();
        var out = Cli.finish(
                        new ProcessBuilder("env", "ONEBIT_OS_KEYS=/nonexistent", launcher, "try")
                                .directory(work.resolve("mine").toFile()),
                        "")
                .succeeded()
                .out();
        char letter = StringUtils.substringAfter(out, "prompt: ").charAt(0);
        assertThat(out).contains("answer: " + ProbeModel.answerAfter(letter) + "\n", "--model");
    }

    @Test
    void aGoodImagePassesAndIsNotChanged() throws Exception {
        var before = FileStamp.of(SharedImage.path());
        test(SharedImage.path()).succeeded();
        assertThat(Integer.parseInt(xpath("count(//testcase)"))).isGreaterThanOrEqualTo(11);
        assertThat(xpath("count(//failure | //skipped)")).isEqualTo("0");
        assertThat(work.resolve("serial.log")).content().contains("reboot: Power down");
        assertThat(FileStamp.of(SharedImage.path())).isEqualTo(before);
    }

    @Test
    @LongTest
    void aFlippedByteIsBlamedOnVerity() throws Exception {
        var image = Files.copy(SharedImage.path(), work.resolve("flipped.raw"));
        var script = Files.readString(Places.home().resolve("overlays/hardware/usr/libexec/1bit-os/wait-for-gpu"));
        long rootSize = DiskImage.read(image).rootSize();
        Shared.withRegion(image, disk -> {
            // Small files lie uncompressed among the inodes, at the root's end.
            var end = disk.at(Layout.ROOT_OFFSET + rootSize - (16 << 20));
            int at = new String(end.readBytes(0, 16 << 20), ISO_8859_1).indexOf(script);
            assertThat(at).isPositive();
            end.write(at + 20, new byte[] {(byte) (script.charAt(20) ^ 1)});
            return at;
        });
        assertFails(image, "dm-verity found the root corrupted", "is corrupted");
        assertThat(xpath("count(//skipped) = count(//testcase) - 1")).isEqualTo("true");
    }

    @Test
    @LongTest
    void aUnitThatFailsIsNamedWithItsOutput() throws Exception {
        var image = SharedImage.project("failing-unit")
                .overlay(
                        "/etc/systemd/system/doomed.service",
                        "[Service]\nSyslogIdentifier=doomed\nExecStart=sh -c 'echo out of cheese; exit 7'\n[Install]\nWantedBy=multi-user.target\n")
                .build();
        assertFails(image, "the unit doomed.service failed", "out of cheese");
    }

    @Test
    @LongTest
    void aMissingEngineIsNamed() throws Exception {
        var image = SharedImage.project("no-engine")
                .imageKeys("drop = [\"/usr/bin/llama-server\"]")
                .build();
        assertFails(image, "the unit 1bit-serve@probe.service failed", "/usr/bin/llama-server: not found");
    }

    @Test
    @LongTest
    void aKernelPanicIsNamed() throws Exception {
        assertFails(
                SharedImage.project("panic")
                        .imageKeys("cmdline = [\"init=/bin/false\"]")
                        .build(),
                "the kernel panicked",
                "Attempted to kill init");
    }

    @Test
    @LongTest
    void runServesTheUsersModelThroughARebootUntilItIsStopped() throws IOException {
        // An odd length, which a disk cannot have.
        var gguf = ProbeModel.gguf();
        var model = Files.write(work.resolve("my model.gguf"), Arrays.copyOf(gguf, gguf.length + 7));
        var process = SharedImage.built()
                .cli
                .builder("run", "--model", model, "-o", work)
                .redirectError(work.resolve("err").toFile())
                .start();
        try (var out = process.inputReader(UTF_8)) {
            var told = new Stanza(out.lines().limit(5).collect(joining("\n")));
            assertThat(told.get("Model"))
                    .as(Files.readString(work.resolve("err")))
                    .isEqualTo("my_model");
            var api = new Api(URI.create(told.get("API")), told.get("Key"));
            assertThat(api.ask("w")).isEqualTo("xyz");
            Cli.finish(new ProcessBuilder("sh", "-c", told.get("Shell") + " systemctl reboot"), "");
            Operator.until(
                    "the restart", () -> Files.readString(work.resolve("err")).contains("The VM restarts"));
            Operator.until("the next boot", () -> api.health(Duration.ofSeconds(2)) == 200);
            assertThat(work.resolve("serial.log")).content().contains("Serving my_model");
            var children = process.descendants().toList();
            process.destroy();
            children.forEach(child -> assertThat(child.onExit()).succeedsWithin(Duration.ofMinutes(1)));
        } finally {
            process.destroyForcibly();
        }
    }
}
