package onebit.os.settings;

import static java.util.stream.Collectors.joining;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.EdECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import onebit.os.base.BadInput;
import onebit.os.base.IoErrors;
import onebit.os.base.Malformed;
import onebit.os.base.Text;
import onebit.os.crypto.Certificates;
import org.apache.commons.lang3.StringUtils;

/**
 * A certificate chain and its key, checked against what nginx accepts under Debian's OpenSSL, whose security level is
 * 2. One file may hold both, and other text too; each setting keeps only its own blocks.
 */
final class TlsPem {
    private static final String CERTIFICATE = "CERTIFICATE";
    private static final int MAX_SIZE = 64 << 10;
    private static final String NEW_CERTIFICATE =
            "get a certificate whose chain has RSA keys of 2048 bits or more, or keys on P-256";

    private TlsPem() {}

    private record Block(String label, String body) {
        String text() {
            return "-----BEGIN %1$s-----\n%2$s-----END %1$s-----".formatted(label, body);
        }
    }

    static String chain(String text) {
        var chain = blocks(text).stream()
                .filter(block -> block.label().equals(CERTIFICATE))
                .toList();
        if (chain.isEmpty()) {
            throw new BadInput(
                    "tls.certificate holds no certificate in PEM form",
                    "give a file with -----BEGIN CERTIFICATE-----; `openssl x509 -inform der` converts a binary one");
        }
        for (int index = 0; index < chain.size(); index++) {
            var which = "certificate %d of %d".formatted(index + 1, chain.size());
            requireStrong(parse(chain.get(index), which), which);
        }
        return chain.stream().map(Block::text).collect(joining("\n"));
    }

    static String key(String text) {
        var key = blocks(text).stream()
                .filter(block -> block.label().endsWith("PRIVATE KEY"))
                .findFirst()
                .filter(block -> block.label().matches("(RSA |EC )?PRIVATE KEY")
                        && !block.body().contains("ENCRYPTED"))
                .orElseThrow(() -> new BadInput(
                        "tls.key is not a private key in PEM form without a passphrase",
                        "give the certificate's key; `openssl pkey` removes a passphrase"));
        return key.text();
    }

    static void requireMatch(String chain, String key) throws IOException {
        try {
            Certificates.requireMatch(new Certificates.Pair(chain, key));
        } catch (Malformed e) {
            throw new BadInput(
                    IoErrors.reason(e), "give the box's own certificate first, then its chain, and give its key");
        }
    }

    /** A short description that distinguishes one chain from another. */
    static String summary(String text) {
        try {
            var chain = blocks(chain(text));
            var own = parse(chain.getFirst(), "");
            return "%s, until %tF, %s, %s"
                    .formatted(
                            own.getSubjectX500Principal().getName().replaceAll("\\p{Cc}", "?"),
                            own.getNotAfter().toInstant().atZone(ZoneOffset.UTC),
                            "serial " + own.getSerialNumber().toString(16),
                            Text.count(chain.size(), "certificate"));
        } catch (BadInput _) {
            return "(invalid)";
        }
    }

    private static List<Block> blocks(String text) {
        if (text.length() > MAX_SIZE) {
            throw new BadInput("a PEM file may have up to " + Text.size(MAX_SIZE), "give only the box's own chain");
        }
        var blocks = new ArrayList<Block>();
        String label = null;
        var body = new StringBuilder();
        // Joining files from Windows leaves byte order marks inside.
        for (var line : text.replace("\uFEFF", "").lines().map(String::strip).toList()) {
            if (line.matches("-----END .*-----BEGIN .*")) {
                throw new BadInput(
                        "a -----BEGIN is on the same line as the -----END before it",
                        "put a line end between them; one of the files that were joined had none at its end");
            } else if (label == null && line.matches("-----BEGIN [A-Z0-9 ]+-----")) {
                label = StringUtils.substringBetween(line, "-----BEGIN ", "-----");
                body.setLength(0);
            } else if (label != null && line.equals("-----END " + label + "-----")) {
                blocks.add(new Block(label, body.toString()));
                label = null;
            } else if (line.contains("-----BEGIN") || line.contains("-----END")) {
                throw cutShort(blocks);
            } else if (!line.isEmpty()) {
                body.append(line).append('\n');
            }
        }
        if (label != null) {
            throw cutShort(blocks);
        }
        return blocks;
    }

    private static BadInput cutShort(List<Block> whole) {
        return new BadInput(
                "block %d of the PEM text lacks its -----BEGIN or -----END line".formatted(whole.size() + 1),
                "copy the whole file again");
    }

    private static X509Certificate parse(Block block, String which) {
        try {
            var base64 = block.body().replace("\n", "");
            var bytes = new ByteArrayInputStream(Base64.getDecoder().decode(base64));
            if (base64.length() % 4 == 0) {
                return (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(bytes);
            }
        } catch (GeneralSecurityException | IllegalArgumentException _) {
            // The message below covers this too.
        }
        throw new BadInput(which + " is cut short or damaged", "copy the whole file again");
    }

    private static void requireStrong(X509Certificate certificate, String which) {
        if (!isStrong(certificate.getPublicKey())) {
            throw new BadInput(which + " has a key that is too weak for nginx", NEW_CERTIFICATE);
        }
    }

    private static boolean isStrong(PublicKey key) {
        return switch (key) {
            // Some tools make a modulus slightly shorter than its nominal size.
            case RSAPublicKey rsa -> rsa.getModulus().bitLength() >= 2040;
            case ECPublicKey ec -> ec.getParams().getOrder().bitLength() >= 224;
            default -> key instanceof EdECPublicKey;
        };
    }
}
