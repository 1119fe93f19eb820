package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import onebit.os.debian.Tools;
import onebit.os.image.DiskImage;
import onebit.os.keys.SigningKeys;
import onebit.os.testing.Shared;
import onebit.os.vm.VmSpec;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@LongTest
class SecureBootTest {
    @TempDir
    static Path work;

    private static Publisher publisher;
    private static TestProject project;

    @BeforeAll
    static void buildAndEnrol() throws IOException {
        publisher = new Publisher("secure");
        project = publisher
                .project()
                .imageKeys("cmdline = [\"amdgpu.lockup_timeout=5000\", \"thunderbolt.host_reset=1\"]");
        var esp = DiskImage.read(project.build()).esp();
        assertThat(esp.below("/loader")).containsOnlyKeys("/loader/loader.conf");
        Files.write(
                work.resolve("owner.cer"),
                esp.require(SigningKeys.CERTIFICATE_ON_ESP).bytes());
        Files.copy(
                Shared.PACKAGES.toolbox(Tools.VM).root().resolve("usr/share/OVMF/OVMF_VARS_4M.fd"),
                work.resolve("blank"));
        Shared.judge(
                work,
                "id=%s; virt-fw-vars -i blank -o enrolled --set-pk $id owner.cer --add-kek $id owner.cer --add-db $id owner.cer --secure-boot"
                        .formatted(UUID.randomUUID()));
    }

    @AfterAll
    static void stop() {
        publisher.close();
    }

    private static VmSpec secure(VmSpec spec) {
        return spec.withSecureBoot(work.resolve("enrolled"));
    }

    @Test
    void withItsCertificateEnrolledTheSignedImageBoots() throws IOException {
        try (var vm =
                StrixHaloCpu.boot(secure(VmSpec.of(project.image(), TestProject.WORK.resolve("secure.log"))), work)) {
            vm.awaitHealthy();
            assertThat(vm.api().ask("w")).isEqualTo("xyz");
            assertThat(vm.shell("bootctl status || true")).contains("Secure Boot: enabled");
            StrixHaloCpu.assertTheKernelFoundItsMicrocode(vm);
            // The definition's arguments win over the board's.
            assertThat(vm.shell(
                                    "modprobe -a amdgpu thunderbolt; cd /sys/module; cat amdgpu/parameters/lockup_timeout thunderbolt/parameters/host_reset")
                            .lines())
                    .containsExactly("5000", "Y");
        }
    }

    @Test
    void aSignedImageIsReproducible() throws IOException {
        project.cli.run("build", "-o", "again").succeeded();
        assertThat(Files.mismatch(project.image(), project.folder.resolve("again/1bit-os.raw")))
                .isEqualTo(-1);
    }

    @Test
    void anAlteredOrUnsignedUkiDoesNotBoot() throws IOException {
        var altered = new String(DiskImage.read(project.image()).uki().bytes(), ISO_8859_1)
                .replace("panic=10", "panic=11")
                .getBytes(ISO_8859_1);
        for (var uki : List.of(altered, DiskImage.read(SharedImage.path()).uki().bytes())) {
            Files.write(work.resolve("uki"), uki);
            Files.deleteIfExists(work.resolve("disk"));
            var disk = Disks.writtenWithDd(project.image(), work.resolve("disk"), 0);
            Shared.judge(work, "mcopy -o -i disk@@1M uki ::EFI/Linux/1bit-os_0.efi");
            try (var vm = SharedImage.boot(disk, SecureBootTest::secure)) {
                assertThatThrownBy(vm::awaitHealthy)
                        .hasMessageContainingAll("could not start the UKI", "Access denied");
            }
        }
    }
}
