package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.channel.Manifest;
import onebit.os.image.DiskImage;
import onebit.os.image.report.ManifestAndSbom;
import onebit.os.model.LoadableArchitectures;
import onebit.os.profile.EngineProfile;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import onebit.os.testing.TestStack;
import onebit.os.vm.SmokeTest;
import onebit.os.vm.TestReport;
import onebit.os.vm.Vm;
import org.cyclonedx.Version;
import org.cyclonedx.parsers.JsonParser;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From a new commit on the fork to an answer through {@code 1bit serve}, on local repositories. */
class HrxRoundTest {
    private static final String CURL = "curl -s -H \"X-Api-Key: $(cat /run/1bit/api-key)\" http://127.0.0.1:8002";

    @TempDir
    static Path work;

    private static TestStack stack;
    private static Path image;

    @BeforeAll
    static void bumpCheckAndBuild() throws IOException {
        stack = new TestStack(work);
        stack.cli.env("ONEBIT_OS_SNAPSHOTS", Shared.MIRROR.snapshots());
        stack.lockWithLlamaServer();
        stack.swapAnArchitecture();
        assertThat(stack.cli.run("bump").succeeded().out()).contains("heron-moe");
        stack.cli.run("lock", "engine").succeeded();
        assertThat(stack.cli.run("check").succeeded().out()).doesNotContain("not checked");
        stack.cli.run("build", "--engine", "hrx").succeeded();
        image = stack.project.folder.resolve("out/1bit-os.raw");
    }

    @Test
    @LongTest
    void itServesAnAddedModelOnTheCpuAndClaimsNothingOfTheGpu() throws IOException {
        try (var vm = SharedImage.boot(image, spec -> spec)) {
            vm.awaitHealthy();
            addAModel(vm);
            addedOptionsAreLlamaServers(vm, DiskImage.read(image).engine());
            assertThat(vm.shell(CURL + "/v1/messages -d '{}' -w %{http_code}"))
                    .contains("engine has no /v1/messages")
                    .endsWith("501");
            new Operator(stack.cli, vm).box("model", "use", "probe").succeeded();

            var report = new SmokeTest(vm).run(_ -> {});
            assertThat(report.firstFailure()).isEmpty();
            assertThat(report.cases())
                    .filteredOn(one -> one.outcome() == TestReport.Outcome.NOT_RUN)
                    .extracting(TestReport.Case::name)
                    .containsExactly("HRX finds the GPU", "the probe model answers on the GPU");
        }
    }

    private static void addAModel(Vm vm) throws IOException {
        var owner = new Operator(stack.cli, vm);
        var model = Files.write(work.resolve("loud.gguf"), TestModels.shouting('b'));
        // The stock engine would take it, but this one also wants a GiB to spare.
        var large = Disks.writtenWithDd(model, work.resolve("large.gguf"), 1L << 30);
        owner.box("model", "add", large).failed(2, "large needs about 1.5 GiB", "can use 1.");

        // Another process holds memory for a moment, as an engine does that has just stopped.
        vm.shell("""
                systemctl stop 1bit-serve; fallocate -l 900M /dev/shm/held; systemctl start 1bit-serve@probe
                until pgrep -u onebit -x sleep || ! systemctl -q is-active 1bit-serve@probe; do sleep 0.2; done
                rm /dev/shm/held""");
        vm.awaitHealthy();

        owner.box("model", "add", model, "--context", "512", "--", "--parallel", "2", "--n-predict", "2")
                .succeeded();
        assertThat(vm.api().ask("a")).startsWith("Bcd");
        assertThat(vm.shell(CURL
                        + "/v1/chat/completions --json '%s'"
                                .formatted("{\"messages\": [{\"role\": \"user\", \"content\": \"a\"}]}")))
                .contains("\"content\":\"Bc\"");
        assertThat(vm.shell(CURL + "/props")).contains("\"total_slots\":2", "\"n_ctx\":256");
    }

    /** Debian's llama-server says which variable stands for which flag. */
    private static void addedOptionsAreLlamaServers(Vm vm, EngineProfile profile) throws IOException {
        var entries = List.of(vm.shell("/usr/bin/llama-server --help").split("\n(?=-)"));
        assertThat(profile.options().variables())
                .isNotEmpty()
                .allSatisfy((flag, variable) -> assertThat(entries)
                        .filteredOn(entry -> entry.contains("(env: " + variable + ")"))
                        .singleElement()
                        .asString()
                        .containsPattern("^(-\\S+, +)*" + flag + "[, ]"));
    }

    @Test
    void theManifestAndTheSbomSayWhatIsInIt() throws Exception {
        var manifest = DiskImage.read(image).manifest();
        assertThat(manifest).returns(true, Manifest::privateKernels).returns(false, Manifest::trial);
        assertThat(manifest.pins())
                .contains(
                        new Manifest.Pin("llama.cpp", stack.fork.head()),
                        new Manifest.Pin("gpu-kernels", stack.kernels.head()));
        assertThat(Manifest.parse(Files.readAllBytes(image.resolveSibling(ManifestAndSbom.MANIFEST_NAME))))
                .isEqualTo(manifest);

        var sbom = Files.readAllBytes(image.resolveSibling(ManifestAndSbom.SBOM_NAME));
        var parser = new JsonParser();
        assertThat(parser.validate(sbom, Version.VERSION_16)).isEmpty();
        var components = parser.parse(sbom).getComponents();
        assertThat(components)
                .anyMatch(one -> one.getPurl().startsWith("pkg:maven/tools.jackson.core/jackson-core@"))
                .filteredOn(one -> !one.getPurl().startsWith("pkg:maven/"))
                .filteredOn(one ->
                        !one.getName().equals("debian") || !one.getVersion().equals("14"))
                .hasSize(manifest.pins().size() + manifest.packages().size());
        assertThat(components).anySatisfy(one -> {
            assertThat(one.getPurl()).startsWith("pkg:deb/debian/bash@");
            assertThat(one.getLicenses().getLicenses())
                    .anyMatch(licence -> licence.getName().startsWith("GPL"));
        });
        assertThat(components).anySatisfy(one -> {
            assertThat(one.getPurl()).isEqualTo("pkg:generic/llama.cpp@" + stack.fork.head());
            assertThat(one.getLicenses().getLicenses()).singleElement().returns("MIT", licence -> licence.getName());
        });
    }

    @Test
    void aTrialSaysSoAndDiffShowsWhatItChanged() throws IOException {
        assertThat(stack.cli.run("build", "--engine", "hrx").succeeded().err())
                .contains("Nothing has changed")
                .doesNotContain("Compiling");
        stack.system.replace("hrx.c", "return 1", "return 2");
        stack.cli
                .run("build", "--engine", "hrx", "--source", "hrx-system=../hrx-system", "-o", "trial")
                .succeeded();

        assertThat(stack.cli.run("diff", "out", "trial").succeeded().out())
                .containsPattern("trial +false +-> true")
                .containsPattern("hrx-system +%s +-> tree ".formatted(stack.system.head()))
                .containsPattern("changed .*/libhrx.so.0")
                .contains("root ", "needs a test on hardware")
                .doesNotContain("Packages", "/usr/bin/bash");
    }

    @Test
    @LongTest
    void whatNoRestartCanCureIsSaidOnceAndDoesNotLoop() throws IOException {
        try (var vm = SharedImage.boot(image, spec -> spec)) {
            vm.awaitHealthy();
            assertThat(vm.shell(
                            "pid=$(systemctl show -P MainPID 1bit-serve@probe); tr '\\0' ' ' </proc/$pid/cmdline; tr '\\0' ' ' </proc/$pid/environ; grep locked /proc/$pid/limits; cat "
                                    + LoadableArchitectures.PATH))
                    .contains("/opt/1bit/engine/1bit serve", "--device cpu", "LLAMA_ARG_DEVICE=none", "heron-moe")
                    .containsPattern("locked memory +unlimited")
                    .doesNotContain("stock");
            assertThat(
                            vm.shell(
                                    "1bit-gpu-lock sh -c '(exec 9<&-; 1bit-gpu-lock echo second) & sleep 2; echo first' 2>/dev/null | cat"))
                    .isEqualTo("first\nsecond");

            assertThat(settled(vm, "cp /usr/share/1bit-os/probe.gguf newer-cpu.gguf; serve newer-cpu.gguf"))
                    .contains("ExecMainStatus=78", "NRestarts=1", "built for a CPU");
            assertThatThrownBy(vm::requireRunning).hasMessageContaining("built for a CPU that this VM cannot offer");

            assertThat(
                            settled(
                                    vm,
                                    "dmesg -C; rm /run/1bit/wrong-cpu; printf GGUF >huge.gguf; truncate -s 9G huge.gguf; serve huge.gguf"))
                    .contains("ExecMainStatus=3", "NRestarts=0", "does not fit");
            assertThat(settled(
                            vm, "printf GGUF >unknown.gguf; " + dropIn("RestartMaxDelaySec=1") + "serve unknown.gguf"))
                    .contains("ExecMainStatus=1", "NRestarts=5");
            assertThat(settled(vm, dropIn("ImportCredential=") + "serve unknown.gguf"))
                    .contains("ExecMainStatus=78", "NRestarts=0", "needs the Strix Halo GPU");
        }
    }

    private static String dropIn(String setting) {
        return "printf '[Service]\\n%s\\n' | systemctl edit --runtime --stdin --drop-in=zz 1bit-serve@.service; "
                .formatted(setting);
    }

    /** The unit's state and last words once it has given up. Past the VM's own watch, which stops at a failed unit. */
    private static String settled(Vm vm, String script) throws IOException {
        // Not through `model use`, which would go back to the earlier model.
        var serve =
                "cd /var/lib/1bit/models; serve() { mkdir -p ${1%.gguf}; ln -f $1 ${1%.gguf}; ln -sfn models/${1%.gguf} ../model;"
                        + " unit=1bit-serve@${1%.gguf}; systemctl stop 1bit-serve; systemctl reset-failed; systemctl start 1bit-serve; }; ";
        var result = vm.ssh().attempt(serve + script + """

                timeout 90 sh -c 'until [ "$(systemctl show -P SubState $0)" = failed ]; do sleep 1; done' $unit &&
                systemctl show -p ExecMainStatus -p NRestarts $unit && journalctl --sync && journalctl -n 8 -o cat -u $unit
                """);
        assertThat(result.status()).as(result.output()).isZero();
        return result.output();
    }
}
