// Connects a game to Steelyard: one request a line in, one reply a seed out.
// It needs no JSON library. If your project has one, use that in place of Read and Json.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;

public static class Adapter
{
    public static void Main()
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture; // 0.5, never 0,5
        for (string line; (line = Console.ReadLine()) != null; )
        {
            var tokens = Regex.Matches(line, @"""(?:\\.|[^""\\])*""|[{}\[\]]|[\w.+-]+").Cast<Match>();
            var request = new Dictionary<string, object>();
            Read(new Queue<string>(tokens.Select(token => token.Value)), "", request);
            var p = request.Where(e => e.Key.StartsWith("params.")).ToDictionary(e => e.Key.Substring(7), e => e.Value);
            var seeds = request.Where(e => e.Key.StartsWith("seeds.")).Select(e => Convert.ToInt32(e.Value));
            Console.WriteLine(string.Join("\n", seeds.Select(seed => Reply(p, seed, (bool)request["log"]))));
        }
    }

    static string Reply(Dictionary<string, object> p, int seed, bool logged)
    {
        var log = logged ? new List<string>() : null;
        try { return Json(new { seed, metrics = Pig.Play(p, new Random(seed), log), log }); }
        catch (Exception error) { return Json(new { seed, error = error.ToString(), log }); }
    }

    // Stores each number, text, bool or null of one JSON value under its dotted name, such as "seeds.0".
    static void Read(Queue<string> tokens, string prefix, Dictionary<string, object> values)
    {
        string token = tokens.Dequeue(), name = prefix.TrimEnd('.');
        if (token == "{" || token == "[")
        {
            for (int i = 0; tokens.Peek() != "}" && tokens.Peek() != "]"; i++)
                Read(tokens, prefix + (token == "{" ? Unquote(tokens.Dequeue()) : i.ToString()) + ".", values);
            tokens.Dequeue();
        }
        else if (token[0] == '"') values[name] = Unquote(token);
        else if (token == "true" || token == "false") values[name] = token == "true";
        else values[name] = token == "null" ? null : (object)double.Parse(token);
    }

    static string Unquote(string text) => Regex.Unescape(text.Substring(1, text.Length - 2));

    static string Json(object value)
    {
        if (value == null) return "null";
        if (value is string)
            return '"' + Regex.Replace((string)value, @"[^ -~]|[""\\]", c => $"\\u{(int)c.Value[0]:x4}") + '"';
        if (value is List<string>) return "[" + string.Join(",", ((List<string>)value).Select(Json)) + "]";
        if (value is bool) return (bool)value ? "true" : "false";
        if (value is IConvertible) return Convert.ToDouble(value).ToString("R");
        var members = value.GetType().GetProperties().Select(m => $"\"{m.Name}\":{Json(m.GetValue(value))}");
        return "{" + string.Join(",", members) + "}";
    }
}
