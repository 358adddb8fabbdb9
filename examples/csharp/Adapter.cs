// Connects a game to Steelyard: one request a line in, one reply a seed out.
// It needs no JSON library. If your project has one, use that in place of Read and Json.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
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
        try { return Json(new { seed, metrics = Metrics(Pig.Play(p, new Random(seed), log)), log }); }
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
        if (value is string || value is Enum || value is char)
            return '"' + Regex.Replace(value.ToString(), @"[^ -~]|[""\\]", c => $"\\u{(int)c.Value[0]:x4}") + '"';
        if (value is bool) return (bool)value ? "true" : "false";
        if (value is IConvertible) return Convert.ToDouble(value).ToString("R").Replace("Infinity", "1e999");
        var map = value as IDictionary;
        if (map == null && value is IEnumerable)
            return "[" + string.Join(",", ((IEnumerable)value).Cast<object>().Select(Json)) + "]";
        map = map ?? Members(value);
        return "{" + string.Join(",", map.Keys.Cast<object>().Select(key => $"{Json(key.ToString())}:{Json(map[key])}")) + "}";
    }

    // A result's metrics by name. Those of an object or a struct within it get dotted names, such as "hero.hp".
    static Dictionary<string, object> Metrics(object result)
    {
        var metrics = new Dictionary<string, object>();
        foreach (DictionaryEntry member in result as IDictionary ?? Members(result))
        {
            object value = member.Value;
            if (value == null || value is IConvertible || value is IEnumerable) metrics[member.Key.ToString()] = value;
            else foreach (var inner in Metrics(value)) metrics[$"{member.Key}.{inner.Key}"] = inner.Value;
        }
        return metrics;
    }

    // Public fields and properties. An indexer is left out, and so is a property such as a vector's `normalized`.
    static IDictionary Members(object value)
    {
        const BindingFlags Public = BindingFlags.Public | BindingFlags.Instance;
        var type = value.GetType();
        var members = type.GetFields(Public).ToDictionary(field => field.Name, field => field.GetValue(value));
        foreach (var property in type.GetProperties(Public))
            if (property.CanRead && property.GetIndexParameters().Length == 0 && property.PropertyType != type)
                members[property.Name] = property.GetValue(value);
        return members;
    }
}
