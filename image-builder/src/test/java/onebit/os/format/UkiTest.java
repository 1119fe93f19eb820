package onebit.os.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.testing.RandomTrees;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UkiTest {
    @TempDir
    Path work;

    @Test
    void ukifySeesEachSection() throws IOException {
        var efi = Shared.PACKAGES.lock().packages().stream()
                .filter(locked -> locked.name().equals("systemd-boot-efi"))
                .toList();
        var files = Shared.PACKAGES.unpackAll(efi).getFirst().files();
        // Any EFI program will do for a kernel.
        var kernel =
                files.require("/usr/lib/systemd/boot/efi/systemd-bootx64.efi").bytes();
        var initrd = RandomTrees.bytes(new Random(1), 8192);
        var microcode = RandomTrees.bytes(new Random(2), 1024);
        var stub = files.require("/usr/lib/systemd/boot/efi/linuxx64.efi.stub").bytes();
        var uki = Uki.assemble(stub, "ID=test\n", "quiet a=\"b c\"", "7.0", microcode, initrd, kernel);
        Files.write(work.resolve("uki.efi"), uki);

        var seen = Json.MAPPER.readTree(Shared.judge(work, "ukify --json=short inspect uki.efi"));
        assertThat(seen.at("/.cmdline/text").asString()).isEqualTo("quiet a=\"b c\"");
        assertThat(seen.at("/.osrel/text").asString()).isEqualTo("ID=test\n");
        assertThat(seen.at("/.uname/text").asString()).isEqualTo("7.0");
        assertThat(seen.at("/.ucode/sha256").asString())
                .isEqualTo(Sha256.of(microcode).hex());
        assertThat(seen.at("/.initrd/sha256").asString())
                .isEqualTo(Sha256.of(initrd).hex());
        assertThat(seen.at("/.linux/sha256").asString())
                .isEqualTo(Sha256.of(kernel).hex());
        assertThat(Uki.sections(uki).get(".initrd")).isEqualTo(initrd);
    }
}
