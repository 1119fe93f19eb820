package onebit.os.image;

import java.io.IOException;
import java.nio.file.Files;
import onebit.os.base.BadInput;
import onebit.os.base.Malformed;
import onebit.os.base.Progress;
import onebit.os.base.TextFile;
import onebit.os.crypto.Certificates;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.keys.SigningKeys;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** What the user's keys do to an image: whose releases it accepts, and its Secure Boot signatures. */
record Signing(SigningKeys keys, Store store, Packages packages) {
    private static final String LOADER = "/usr/lib/systemd/boot/efi/systemd-bootx64.efi";

    /** Checks the keys, so that a bad one fails the build before the slow work. */
    void requireUsable() throws IOException {
        if (keys.trusted().isEmpty()) {
            Progress.step("There is no release key, so this image has updates off; `1bit-os keys` makes one");
        }
        if (keys.signsForSecureBoot()) {
            try {
                Certificates.requireMatch(new Certificates.Pair(
                        text(SigningKeys.SECURE_BOOT_CERTIFICATE), text(SigningKeys.SECURE_BOOT_KEY)));
            } catch (Malformed e) {
                throw new BadInput(
                        "the Secure Boot key in %s is invalid: %s".formatted(keys.folder(), e.getMessage()),
                        "restore its two files",
                        e);
            }
        }
    }

    /** Under Secure Boot, Debian's kernel loads only the modules that Debian has signed. */
    void warnOfUnsigned(Tree modules) throws IOException {
        if (keys.signsForSecureBoot()) {
            modules.files()
                    .keySet()
                    .forEach(path -> Progress.step("warning: %s is not signed, and will not load under Secure Boot"
                            .formatted(TreePath.name(path))));
        }
    }

    Tree applyTo(Tree root) throws IOException {
        // systemd's own keyring holds other distributions' keys.
        var signed = root.edit()
                .file(SigningKeys.KEYRING_IN_IMAGE, Content.of(keys.trusted().orElse(new byte[0])));
        root.nodes().keySet().stream()
                .filter(path -> path.contains("/systemd/import-pubring.") && !path.equals(SigningKeys.KEYRING_IN_IMAGE))
                .forEach(signed::remove);
        // bootctl prefers this name when it installs or updates the loader.
        signed.remove(LOADER + ".signed");
        if (keys.signsForSecureBoot()) {
            signed.file(LOADER + ".signed", sign(root.require(LOADER)));
        }
        return signed.build();
    }

    static Content loaderIn(Tree root) {
        return root.find(LOADER + ".signed").orElseGet(() -> root.require(LOADER));
    }

    /**
     * The Secure Boot certificate, for the owner to enrol. It is kept out of loader/keys, where systemd-boot could
     * enrol it automatically.
     */
    Tree certificateForEsp() throws IOException {
        return keys.signsForSecureBoot()
                ? Tree.builder()
                        .file(
                                SigningKeys.CERTIFICATE_ON_ESP,
                                Content.of(Certificates.der(text(SigningKeys.SECURE_BOOT_CERTIFICATE))))
                        .build()
                : Tree.EMPTY;
    }

    /**
     * Signs an EFI program, or returns it unchanged when there is no key. RSA signatures are deterministic and the date
     * is the lock's, so a signed image is reproducible.
     */
    Content sign(Content program) throws IOException {
        if (!keys.signsForSecureBoot()) {
            return program;
        }
        var work = store.scratchFolder();
        Files.write(work.resolve("plain"), program.bytes());
        packages.toolbox(Tools.RELEASE)
                .sandbox()
                .writable(work, "/work")
                .readOnly(keys.folder().resolve(SigningKeys.SECURE_BOOT_KEY), "/key")
                .readOnly(keys.folder().resolve(SigningKeys.SECURE_BOOT_CERTIFICATE), "/certificate")
                .env("SOURCE_DATE_EPOCH", Long.toString(packages.lock().date().getEpochSecond()))
                .run(
                        "/usr/lib/systemd/systemd-sbsign",
                        "sign",
                        "--private-key=/key",
                        "--certificate=/certificate",
                        "--output=/work/signed",
                        "/work/plain");
        return Content.of(Files.readAllBytes(work.resolve("signed")));
    }

    private String text(String name) {
        return TextFile.read(keys.folder().resolve(name));
    }
}
