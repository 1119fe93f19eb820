package onebit.os.crypto;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.time.Instant;
import java.util.Date;
import java.util.Optional;
import onebit.os.base.Malformed;
import org.apache.commons.lang3.StringUtils;
import org.bouncycastle.bcpg.ArmoredInputStream;
import org.bouncycastle.bcpg.ArmoredOutputStream;
import org.bouncycastle.bcpg.BCPGOutputStream;
import org.bouncycastle.bcpg.HashAlgorithmTags;
import org.bouncycastle.bcpg.PublicKeyAlgorithmTags;
import org.bouncycastle.bcpg.PublicKeyPacket;
import org.bouncycastle.bcpg.sig.KeyFlags;
import org.bouncycastle.openpgp.PGPException;
import org.bouncycastle.openpgp.PGPKeyRingGenerator;
import org.bouncycastle.openpgp.PGPSignature;
import org.bouncycastle.openpgp.PGPSignatureGenerator;
import org.bouncycastle.openpgp.PGPSignatureList;
import org.bouncycastle.openpgp.PGPSignatureSubpacketGenerator;
import org.bouncycastle.openpgp.PGPUtil;
import org.bouncycastle.openpgp.bc.BcPGPObjectFactory;
import org.bouncycastle.openpgp.bc.BcPGPPublicKeyRingCollection;
import org.bouncycastle.openpgp.bc.BcPGPSecretKeyRing;
import org.bouncycastle.openpgp.operator.bc.BcPGPContentSignerBuilder;
import org.bouncycastle.openpgp.operator.bc.BcPGPContentVerifierBuilderProvider;
import org.bouncycastle.openpgp.operator.bc.BcPGPDigestCalculatorProvider;
import org.bouncycastle.openpgp.operator.jcajce.JcaPGPKeyPair;

/** OpenPGP keys and signatures, of the kinds that gpg and systemd-sysupdate read. */
public final class OpenPgp {
    // gpg refuses a key dated in the future, and a box with a flat clock battery has a date far in the past.
    private static final Instant KEY_DATE = Instant.parse("2000-01-01T00:00:00Z");

    private OpenPgp() {}

    private interface Operation<T> {
        T run() throws IOException, PGPException, GeneralSecurityException;
    }

    /** A new secret key with no passphrase, since cron must be able to sign. */
    public static byte[] newSecretKey(String userId) throws IOException {
        return attempt(() -> {
            var generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(3072);
            var pair = new JcaPGPKeyPair(
                    PublicKeyPacket.VERSION_4,
                    PublicKeyAlgorithmTags.RSA_GENERAL,
                    generator.generateKeyPair(),
                    Date.from(KEY_DATE));
            var uses = new PGPSignatureSubpacketGenerator();
            uses.setKeyFlags(false, KeyFlags.CERTIFY_OTHER | KeyFlags.SIGN_DATA);
            uses.setSignatureCreationTime(false, Date.from(KEY_DATE));
            var checksum = new BcPGPDigestCalculatorProvider().get(HashAlgorithmTags.SHA1);
            return new PGPKeyRingGenerator(
                            PGPSignature.POSITIVE_CERTIFICATION,
                            pair,
                            userId,
                            checksum,
                            uses.generate(),
                            null,
                            signerFor(PublicKeyAlgorithmTags.RSA_GENERAL),
                            null)
                    .generateSecretKeyRing()
                    .getEncoded();
        });
    }

    public static byte[] publicKeyOf(byte[] secretKey) throws IOException {
        return attempt(() -> new BcPGPSecretKeyRing(secretKey).toCertificate().getEncoded());
    }

    /** A detached signature. */
    public static byte[] sign(byte[] data, byte[] secretKey) throws IOException {
        return attempt(
                () -> signature(PGPSignature.BINARY_DOCUMENT, data, secretKey).getEncoded());
    }

    /** Text that stays readable, with its signature below it. No line may end in a space. */
    public static String clearSign(String text, byte[] secretKey) throws IOException {
        return attempt(() -> {
            var signed = new ByteArrayOutputStream();
            try (var armour = ArmoredOutputStream.builder().clearHeaders().build(signed)) {
                armour.beginClearText(HashAlgorithmTags.SHA256);
                armour.write((text.strip() + "\n").getBytes(UTF_8));
                armour.endClearText();
                signature(PGPSignature.CANONICAL_TEXT_DOCUMENT, text.strip().getBytes(UTF_8), secretKey)
                        .encode(new BCPGOutputStream(armour));
            }
            return signed.toString(UTF_8);
        });
    }

    /** The text of a clear-signed file, if a key of the keyring has signed it. Nothing around that text is returned. */
    public static Optional<String> signedText(byte[] file, byte[] keyring) throws IOException {
        var text = new ByteArrayOutputStream();
        byte[] signature;
        try (var armour = new ArmoredInputStream(new ByteArrayInputStream(file))) {
            for (int next; (next = armour.read()) >= 0 && armour.isClearText(); ) {
                text.write(next);
            }
            signature = armour.readAllBytes();
        } catch (IOException | RuntimeException _) {
            return Optional.empty();
        }
        // The signature covers neither the spaces at a line's end nor the last line end.
        var signed = text.toString(UTF_8)
                .lines()
                .map(line -> StringUtils.stripEnd(line, " \t"))
                .collect(joining("\n"));
        return verifies(signed.getBytes(UTF_8), signature, keyring) ? Optional.of(signed) : Optional.empty();
    }

    public static int countKeys(byte[] keyring) throws IOException {
        return attempt(() -> new BcPGPPublicKeyRingCollection(decoded(keyring)).size());
    }

    /**
     * Whether a detached signature is a good one by a key of the keyring. Dates are ignored, since a box's clock may be
     * far off.
     */
    public static boolean verifies(byte[] data, byte[] signature, byte[] keyring) throws IOException {
        var keys = attempt(() -> new BcPGPPublicKeyRingCollection(decoded(keyring)));
        try {
            return attempt(() -> {
                if (!(new BcPGPObjectFactory(decoded(signature)).nextObject() instanceof PGPSignatureList list)) {
                    return false;
                }
                // Debian signs with the keys of several releases, and an older keyring has only some of them.
                for (var one : list) {
                    var key = keys.getPublicKey(one.getKeyID());
                    if (key != null
                            && one.getSignatureType() <= PGPSignature.CANONICAL_TEXT_DOCUMENT
                            && one.getHashAlgorithm() != HashAlgorithmTags.MD5) {
                        one.init(new BcPGPContentVerifierBuilderProvider(), key);
                        one.update(data);
                        return one.verify();
                    }
                }
                return false;
            });
        } catch (Malformed _) {
            return false;
        }
    }

    private static PGPSignature signature(int type, byte[] data, byte[] secretKey) throws IOException, PGPException {
        var key = new BcPGPSecretKeyRing(secretKey).getSecretKey();
        var generator = new PGPSignatureGenerator(signerFor(key.getPublicKey().getAlgorithm()), key.getPublicKey());
        generator.init(type, key.extractPrivateKey(null));
        generator.update(data);
        return generator.generate();
    }

    private static BcPGPContentSignerBuilder signerFor(int algorithm) {
        return new BcPGPContentSignerBuilder(algorithm, HashAlgorithmTags.SHA256);
    }

    private static InputStream decoded(byte[] bytes) throws IOException {
        return PGPUtil.getDecoderStream(new ByteArrayInputStream(bytes));
    }

    // Bouncy Castle answers damaged input with unchecked exceptions of many kinds.
    private static <T> T attempt(Operation<T> operation) throws Malformed {
        try {
            return operation.run();
        } catch (IOException | PGPException | GeneralSecurityException | RuntimeException e) {
            throw new Malformed("it is not an OpenPGP key without a passphrase: " + e.getMessage());
        }
    }
}
