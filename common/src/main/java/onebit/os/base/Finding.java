package onebit.os.base;

/**
 * The result of one check. Each command has its own verdicts, which are part of its output.
 *
 * @param fix what to do about it, or empty
 */
public record Finding<V extends Enum<V>>(String subject, V verdict, String detail, String fix) {
    public static <V extends Enum<V>> Finding<V> of(String subject, V verdict, String detail) {
        return new Finding<>(subject, verdict, detail, "");
    }

    public static <V extends Enum<V>> Finding<V> of(String subject, V verdict, Failure failure) {
        return new Finding<>(subject, verdict, failure.problem(), failure.fix());
    }
}
