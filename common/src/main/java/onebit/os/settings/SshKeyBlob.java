package onebit.os.settings;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.spec.ECFieldFp;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.util.Base64;
import java.util.Objects;
import java.util.stream.IntStream;
import onebit.os.base.BadInput;
import onebit.os.base.Malformed;
import org.apache.commons.lang3.StringUtils;

/** An SSH public key's bytes: a row of fields, each after its length, of which the first is its type. */
public final class SshKeyBlob {
    private static final String NEW_KEY = "make a new key with: ssh-keygen -t ed25519";
    private static final String PRIVATE_KEY_MAGIC = "openssh-key-v1\0";

    private SshKeyBlob() {}

    /** The public half of a private key in OpenSSH's own format, which holds it in the clear. */
    public static String publicKeyIn(String privateKey) throws IOException {
        return Malformed.guard("SSH private key", () -> {
            var bytes = ByteBuffer.wrap(Base64.getMimeDecoder().decode(privateKey.replaceAll("-----.*", "")))
                    .position(PRIVATE_KEY_MAGIC.length());
            // The cipher, the key derivation and its options, then the number of keys.
            IntStream.range(0, 3).forEach(_ -> field(bytes));
            bytes.getInt();
            var blob = field(bytes);
            return text(ByteBuffer.wrap(blob)) + " " + Base64.getEncoder().encodeToString(blob);
        });
    }

    /** Refuses a key with which sshd would let nobody in. */
    static String checkedType(byte[] blob) {
        try {
            var fields = ByteBuffer.wrap(blob);
            var type = text(fields);
            if (isWhole(type, fields) && !fields.hasRemaining()) {
                return type;
            }
        } catch (BufferUnderflowException | IndexOutOfBoundsException | NumberFormatException _) {
            // The message below covers this too.
        }
        throw SshKey.notWhole();
    }

    private static boolean isWhole(String type, ByteBuffer fields) {
        if (type.contains("-cert")) {
            throw new BadInput(
                    "this is a certificate, not a public key",
                    "give its authority's public key, with cert-authority before it");
        }
        return switch (type) {
            case "ssh-ed25519" -> field(fields).length == 32;
            case "ssh-mldsa44-ed25519" -> field(fields).length == 1312 + 32;
            case "ssh-rsa" -> isRsa(new BigInteger(field(fields)), new BigInteger(field(fields)));
            case "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521" ->
                type.equals("ecdsa-sha2-" + text(fields))
                        && isOnCurve("secp" + StringUtils.right(type, 3) + "r1", field(fields));
            // A security key's last field names its application.
            case "sk-ssh-ed25519@openssh.com" ->
                isWhole("ssh-ed25519", fields) && !text(fields).isEmpty();
            case "sk-ecdsa-sha2-nistp256@openssh.com" ->
                isWhole("ecdsa-sha2-nistp256", fields) && !text(fields).isEmpty();
            case "ssh-dss" -> throw new BadInput("this is a DSA key, which sshd no longer takes", NEW_KEY);
            default -> throw new BadInput("this is not a kind of key that sshd takes", NEW_KEY);
        };
    }

    private static boolean isRsa(BigInteger exponent, BigInteger modulus) {
        if (modulus.bitLength() < 1024) {
            throw new BadInput("this RSA key has under 1024 bits, which sshd does not take", NEW_KEY);
        }
        return exponent.signum() > 0 && modulus.signum() > 0 && modulus.bitLength() <= 16384;
    }

    private static boolean isOnCurve(String name, byte[] point) {
        try {
            var parameters = AlgorithmParameters.getInstance("EC");
            parameters.init(new ECGenParameterSpec(name));
            var curve = parameters.getParameterSpec(ECParameterSpec.class).getCurve();
            int size = Math.ceilDiv(curve.getField().getFieldSize(), 8);
            var x = new BigInteger(1, point, 1, size);
            var y = new BigInteger(1, point, 1 + size, size);
            var error = y.pow(2).subtract(x.pow(3).add(curve.getA().multiply(x)).add(curve.getB()));
            return point[0] == 4
                    && point.length == 1 + 2 * size
                    && error.mod(((ECFieldFp) curve.getField()).getP()).signum() == 0;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this Java lacks the curve " + name, e);
        }
    }

    private static String text(ByteBuffer fields) {
        return new String(field(fields), US_ASCII);
    }

    private static byte[] field(ByteBuffer fields) {
        int length = fields.getInt();
        Objects.checkFromIndexSize(fields.position(), length, fields.limit());
        var bytes = new byte[length];
        fields.get(bytes);
        return bytes;
    }
}
