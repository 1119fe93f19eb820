package onebit.os.crypto;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.MGF1ParameterSpec;
import java.security.spec.PSSParameterSpec;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import onebit.os.base.Malformed;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** X.509 certificates and their private keys, as PEM text. */
public final class Certificates {
    private Certificates() {}

    public record Pair(String certificate, String key) {}

    /** RSA with 2048 bits, the one kind that all UEFI firmware accepts. It never expires. */
    public static Pair selfSigned(String commonName) throws IOException {
        return make(commonName, List.of());
    }

    /** Puts the host in the subject alternative name, which is the only name that clients check. */
    public static Pair forServer(String host) throws IOException {
        var names = new GeneralNames(new GeneralName(GeneralName.dNSName, host));
        return make(host, List.of(Extension.create(Extension.subjectAlternativeName, false, names)));
    }

    private static Pair make(String commonName, List<Extension> extensions) throws IOException {
        try {
            var generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            var keys = generator.generateKeyPair();
            var name = new X500Name("CN=" + commonName);
            var builder = new JcaX509v3CertificateBuilder(
                    name,
                    new BigInteger(100, new SecureRandom()),
                    Date.from(Instant.parse("2000-01-01T00:00:00Z")),
                    Date.from(Instant.parse("9999-12-31T23:59:59Z")),
                    name,
                    keys.getPublic());
            for (var extension : extensions) {
                builder.addExtension(extension);
            }
            var certificate = builder.build(new JcaContentSignerBuilder("SHA256withRSA").build(keys.getPrivate()));
            return new Pair(pem(certificate), pem(keys.getPrivate()));
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new IllegalStateException("this Java has no RSA", e);
        }
    }

    /** The form that firmware setup screens read. */
    public static byte[] der(String certificate) throws Malformed {
        try {
            return parse(certificate).getEncoded();
        } catch (GeneralSecurityException e) {
            throw new Malformed("it holds no certificate in PEM form");
        }
    }

    /** Throws unless the key belongs to the first certificate. */
    public static void requireMatch(Pair pair) throws IOException {
        der(pair.certificate());
        var key = privateKey(pair.key());
        try {
            var signature = Signature.getInstance(
                    switch (key.getAlgorithm()) {
                        case "RSA" -> "SHA256withRSA";
                        case "EC", "ECDSA" -> "SHA256withECDSA";
                        default -> key.getAlgorithm();
                    });
            if (key.getAlgorithm().equals("RSASSA-PSS")) {
                signature.setParameter(new PSSParameterSpec("SHA-256", "MGF1", MGF1ParameterSpec.SHA256, 32, 1));
            }
            signature.initSign(key);
            var signed = signature.sign();
            signature.initVerify(parse(pair.certificate()).getPublicKey());
            if (signature.verify(signed)) {
                return;
            }
        } catch (GeneralSecurityException _) {
            // The key and the certificate use different algorithms.
        }
        throw new Malformed("the key does not belong to the certificate");
    }

    private static X509Certificate parse(String pem) throws GeneralSecurityException {
        return (X509Certificate) CertificateFactory.getInstance("X.509")
                .generateCertificate(new ByteArrayInputStream(pem.getBytes(UTF_8)));
    }

    private static PrivateKey privateKey(String pem) throws Malformed {
        try (var parser = new PEMParser(new StringReader(pem))) {
            for (Object item; (item = parser.readObject()) != null; ) {
                if ((item instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : item)
                        instanceof PrivateKeyInfo info) {
                    return new JcaPEMKeyConverter().getPrivateKey(info);
                }
            }
        } catch (IOException | IllegalStateException _) {
            // The message below covers this too.
        }
        throw new Malformed("the key is not a private key in PEM form without a passphrase");
    }

    private static String pem(Object item) throws IOException {
        var text = new StringWriter();
        try (var writer = new JcaPEMWriter(text)) {
            writer.writeObject(item);
        }
        return text.toString();
    }
}
