import java.util.ArrayList;
import java.util.List;

public class Main {
    static int recurse(int depth) {
        return depth == 0 ? 0 : recurse(depth - 1) + 1;
    }

    public static void main(String[] args) {
        List<long[]> allocations = new ArrayList<>();
        while (args[0].equals("grow"))
            allocations.add(new long[1 << 14]);
        if (args[0].equals("huge"))
            allocations.add(new long[2000000000]);
        while (args[0].equals("spin"))
            allocations.clear();
        while (args[0].equals("flood"))
            System.out.println(new String(new char[1000]));
        if (args[0].equals("crash"))
            allocations.get(0);
        System.out.println(recurse(100000));
    }
}
