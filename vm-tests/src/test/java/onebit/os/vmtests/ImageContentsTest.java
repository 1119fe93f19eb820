package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.debian.Packages;
import onebit.os.disk.Layout;
import onebit.os.format.Gpt;
import onebit.os.format.Uki;
import onebit.os.image.DiskImage;
import onebit.os.store.FileStamp;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.TestDeb;
import onebit.os.tree.Content;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImageContentsTest {
    @TempDir
    Path work;

    @Test
    void theReferenceToolsAcceptEveryPartOfTheDisk() throws IOException {
        var image = DiskImage.read(SharedImage.path());
        assertThat(image.table().partitions())
                .extracting(Gpt.Partition::label, Gpt.Partition::size)
                .containsExactly(
                        tuple("esp", 512L << 20), tuple("verity_0", 64L << 20), tuple("root_0", image.rootSize()));
        var script = new StringBuilder("sfdisk --verify 1bit-os.raw\n");
        for (var partition : image.table().partitions()) {
            script.append("dd if=1bit-os.raw of=/tmp/%s bs=4096 skip=%d count=%d conv=sparse status=none\n"
                    .formatted(partition.label(), partition.offset() / 4096, partition.size() / 4096));
        }
        script.append(
                "fsck.fat -n /tmp/esp; fsck.erofs --extract /tmp/root_0; veritysetup verify /tmp/root_0 /tmp/verity_0 "
                        + image.rootHash());
        assertThat(Shared.judge(SharedImage.path().getParent(), script.toString()))
                .contains("No errors detected");
    }

    @Test
    void cpioFindsDebiansMicrocodeWhereTheKernelLooksAndTheUkiStaysSmall() throws IOException {
        var uki = DiskImage.read(SharedImage.path()).uki();
        assertThat(uki.size()).isLessThan(24 * Layout.MIB);
        Files.write(work.resolve("uki.efi"), uki.bytes());
        Files.write(work.resolve("ucode"), Uki.sections(uki.bytes()).get(".ucode"));
        assertThat(Shared.judge(work, "ukify inspect uki.efi"))
                .contains(Sha256.of(work.resolve("ucode")).hex());
        Shared.judge(work, "cpio --extract --format=newc <ucode");
        var deb = Shared.PROJECT.lock().packages().stream()
                .filter(locked -> locked.name().equals("amd64-microcode"))
                .toList();
        assertThat(work.resolve("kernel/x86/microcode/AuthenticAMD.bin"))
                .hasBinaryContent(Packages.merged(Shared.PACKAGES.unpackAll(deb))
                        .require("/usr/lib/firmware/amd-ucode/microcode_amd_fam1ah.bin")
                        .bytes());
    }

    @Test
    void inspectReadsTheImageItself() throws IOException {
        var report = Json.MAPPER.readTree(new Cli(work)
                .env("ONEBIT_OS_CACHE", "/proc/none")
                .run("inspect", SharedImage.path(), "--json")
                .succeeded()
                .out());
        assertThat(report.get("version").asString()).isEqualTo("0");
        assertThat(report.get("packages").findValuesAsString("name"))
                .contains("awkward", "llama.cpp-tools", "nginx", "openjdk-25-jre-headless")
                .doesNotContain("apt", "ca-certificates-java");
        assertThat(report.get("pins").findValuesAsString("name")).contains("debian", "llama.cpp");
        assertThat(report.at("/sizes/image").asLong()).isEqualTo(Files.size(SharedImage.path()));
        assertThat(report.get("commandLine").asString())
                .contains("roothash=" + report.get("rootHash").asString(), "amdgpu.cwsr_enable=0");
        assertThat(new Cli(work).run("inspect", SharedImage.path()).succeeded().out())
                .contains("verity_0", "awkward");
    }

    @Test
    void overlaysLandWhereTheBoxWillLookForThem() throws IOException {
        var root = SharedImage.root();
        assertThat(root.nodes().get("/lib")).isInstanceOf(Node.Symlink.class);
        assertThat(root.nodes().get("/usr/lib/site/größe.txt"))
                .isEqualTo(new Node.File(Meta.FILE, Content.of("through the symlink /lib\r\n")));
        assertThat(root.nodes().get("/etc/site/secret").meta()).isEqualTo(Meta.of(0640, 0, 900));
        assertThat(root.nodes().keySet()).noneMatch(path -> path.matches(".*\\.ftli?"));
    }

    @Test
    void itHoldsNoSecretAndOnlyWhatTheHardwareNeeds() throws IOException {
        var paths = SharedImage.root().nodes().keySet();
        assertThat(paths)
                .doesNotContain("/etc/machine-id", "/usr/share/doc/awkward/README")
                .noneMatch(
                        path -> path.contains("ssh_host_") || path.contains("/sound/") || path.contains("/amdgpu/vega"))
                .contains("/usr/share/doc/awkward/copyright", "/usr/lib/firmware/amdnpu/17f0_11/npu.sbin");
        assertThat(paths).noneMatch(path -> path.startsWith("/usr/lib/jvm") || path.equals("/usr/bin/java"));
        for (var locked : DiskImage.read(SharedImage.path()).manifest().packages()) {
            assertThat(SharedImage.root().find("/usr/share/doc/" + locked.name() + "/copyright"))
                    .as(locked.name())
                    .isPresent();
        }
    }

    /** Not the real old lock, which OldLockTest reads: mirrors drop its files. */
    @Test
    void aLockFromBeforeMicrocodeAndJavaGivesTheSameImageAndIsNotWritten() throws IOException {
        var project = SharedImage.project("first-lock");
        project.write();
        var lock = project.folder.resolve("third_party/debian.lock");
        var old = Files.readString(lock)
                .replaceAll(
                        "(?m)^(  \\{ name = \"(amd64-microcode|libjs-marked|netcat-openbsd|node-dompurify|openjdk-.*?)\"|java-tools =).*\n",
                        "")
                .replaceAll("\"(amd64-microcode|libjs-marked|netcat-openbsd|node-dompurify)\", ", "");
        Files.writeString(lock, old);

        assertThat(project.cli.run("build").succeeded().err())
                .contains(
                        "the built-in one supplies amd64-microcode, libjs-marked, netcat-openbsd, node-dompurify, openjdk-25-jre-headless");
        assertThat(Files.mismatch(project.image(), SharedImage.path())).isEqualTo(-1);
        assertThat(lock).hasContent(old);
        project.cli.run("check", "--offline").succeeded();
    }

    @Test
    void aBuildWithNothingChangedLeavesTheImageAndOneThatWasTouchedIsWrittenAgain() throws IOException {
        var project = SharedImage.project("rebuilt");
        var image = project.build();
        assertThat(project.cli.run("build", "--offline").succeeded().err()).contains("Nothing has changed");
        Shared.withRegion(image, disk -> {
            disk.write(Layout.ROOT_OFFSET, new byte[] {1});
            return disk;
        });
        assertThat(project.cli.run("build", "--offline").succeeded().err()).doesNotContain("Installing");
        assertThat(Files.mismatch(image, SharedImage.path())).isEqualTo(-1);
    }

    @Test
    void whatOnlyThePackagesCanShowIsRefusedWithItsLineAndKeepsThePreviousImage() throws IOException {
        var project = SharedImage.project("refused");
        var before = FileStamp.of(project.build());
        project.imageKeys("modules = [\"r8169x\"]").write();
        project.cli.run("build").failed(2, "1bit-os.toml:4: ", "has no module r8169x", "did you mean r8169?");
        project.imageKeys("firmware = [\"amdgpu/smu_14_0_1*\"]").write();
        project.cli.run("build").failed(2, "1bit-os.toml:4: ", "amdgpu/smu_14_0_1*");
        project.imageKeys("")
                .overlay("/etc/systemd/system/typo.service", "[Service]\nExecStrat=/usr/bin/true\n")
                .write();
        project.cli.run("build").failed(2, "typo.service:2", "ExecStrat");
        project.overlay("/etc/systemd/system/typo.service", "[Service]\nExecStart=/usr/bin/absent\n")
                .write();
        project.cli.run("build").failed(2, "typo.service", "/usr/bin/absent");
        project.imageKeys("")
                .deb(new TestDeb("sulky", "1").script("preinst", "echo 'I will not'; exit 3"))
                .write();
        project.cli.run("build").failed(1, "sulky", "I will not");
        assertThat(FileStamp.of(project.image())).isEqualTo(before);
    }
}
